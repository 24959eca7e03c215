package vault

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoreNeverReplacesAKeyOrDropsPrivacy(t *testing.T) {
	v, key := At(filepath.Join(t.TempDir(), "state")), onion.GenerateKey()
	if held, err := v.Load("blog"); held != nil || err != nil {
		t.Fatalf("an empty vault gave %v, %v", held, err)
	}
	must(t, v.Store("blog", key, true))
	must(t, v.Store("blog", key, false))
	if err := v.Store("blog", onion.GenerateKey(), false); !errors.Is(err, ErrOccupied) {
		t.Errorf("storing a second key: %v", err)
	}
	if held, err := v.Load("blog"); err != nil || !held.Equal(key) {
		t.Errorf("the vault holds %v, %v; want %v", held, err, key)
	}
	if private, err := v.Private("blog"); !private || err != nil {
		t.Errorf("Private = %v, %v", private, err)
	}
	if report := keydir.Verify(v.Dir("blog")); !report.OK {
		t.Error(report.Problems)
	}
}

func TestDamagedKeyIsNeitherMissingNorReplaced(t *testing.T) {
	v := At(t.TempDir())
	must(t, v.Store("blog", onion.GenerateKey(), false))
	must(t, os.Truncate(filepath.Join(v.Dir("blog"), onion.SecretKeyFile), 95))
	if _, err := v.Load("blog"); err == nil {
		t.Error("Load accepted a short key")
	}
	if v.Store("blog", onion.GenerateKey(), false) == nil {
		t.Error("Store replaced a damaged key")
	}
	dir, err := v.Retire("blog")
	must(t, err)
	if info, err := os.Stat(filepath.Join(dir, onion.SecretKeyFile)); err != nil || info.Size() != 95 {
		t.Errorf("the damaged file was not kept: %v", err)
	}
}

func TestRetiringOneKeyTwiceKeepsBothFolders(t *testing.T) {
	v, key := At(t.TempDir()), onion.GenerateKey()
	for range 2 {
		must(t, v.Store("blog", key, true))
		_, err := v.Retire("blog")
		must(t, err)
	}
	dirs, err := v.Retired("blog")
	must(t, err)
	if names, _ := v.Names(); len(dirs) != 2 || len(names) != 0 {
		t.Fatalf("retired %v, current %v", dirs, names)
	}
	for _, dir := range dirs {
		held, err := keydir.Load(dir)
		if private, _ := IsPrivate(dir); err != nil || !held.Equal(key) || !private {
			t.Errorf("%s holds %v, private %v: %v", dir, held, private, err)
		}
	}
}
