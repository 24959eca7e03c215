package backup

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) *onion.SecretKey {
	key := onion.GenerateKey()
	t.Cleanup(key.Wipe)
	return key
}

// fixture is a vault with a public, a private and a retired private key, and its backup.
type fixture struct {
	stateDir       string
	blog, ssh, old *onion.SecretKey
	identity       *age.X25519Identity
	encrypted      []byte
}

func newFixture(t *testing.T) *fixture {
	identity, err := age.GenerateX25519Identity()
	check(t, err)
	f := &fixture{stateDir: t.TempDir(), blog: newKey(t), ssh: newKey(t), old: newKey(t), identity: identity}
	v := vault.At(f.stateDir)
	check(t, v.Store("blog", f.blog, false))
	check(t, v.Store("ssh", f.ssh, true))
	check(t, v.StoreRetired("ssh", f.old, true))
	archive, err := Make(f.stateDir, identity.Recipient())
	check(t, err)
	f.encrypted = archive.Encrypted
	return f
}

func (f *fixture) restore(stateDir string) ([]Key, error) {
	return Restore(stateDir, bytes.NewReader(f.encrypted), f.identity)
}

// snapshot returns the mode and content of everything in a folder.
func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		check(t, err)
		info, err := entry.Info()
		check(t, err)
		content, _ := os.ReadFile(filepath.Join(dir, path)) // a folder has none
		files[path] = fmt.Sprintf("%v %x", info.Mode(), content)
		return nil
	}))
	delete(files, ".")
	return files
}

func changed(keys []Key) (names []string) {
	for _, key := range keys {
		if key.Changed {
			names = append(names, key.Name)
		}
	}
	return names
}

func TestRestoreGivesTheSameVault(t *testing.T) {
	f, newHost := newFixture(t), t.TempDir()
	for _, want := range [][]string{{"blog", "ssh", "ssh"}, nil} {
		keys, err := f.restore(newHost)
		check(t, err)
		if len(keys) != 3 || !slices.Equal(changed(keys), want) {
			t.Errorf("restored %v, want changes to %v", keys, want)
		}
		if !maps.Equal(snapshot(t, newHost), snapshot(t, f.stateDir)) {
			t.Error("the vaults differ")
		}
	}
}

func TestRestoreOverwritesNothing(t *testing.T) {
	other := newKey(t)
	for name, occupy := range map[string]func(secretFile string) error{
		"another key":   func(string) error { return nil },
		"a damaged key": func(secretFile string) error { return os.Truncate(secretFile, 95) },
		"no secret":     os.Remove,
	} {
		f, newHost := newFixture(t), t.TempDir()
		v := vault.At(newHost)
		check(t, v.Store("ssh", other, false))
		check(t, occupy(filepath.Join(v.Dir("ssh"), onion.SecretKeyFile)))
		before := snapshot(t, v.Dir("ssh"))
		keys, err := f.restore(newHost)
		if exit.CodeOf(err) != exit.Failed || !strings.Contains(err.Error(), f.ssh.Address().String()) {
			t.Errorf("%s: error %v", name, err)
		}
		if len(keys) != 2 || !maps.Equal(snapshot(t, v.Dir("ssh")), before) {
			t.Errorf("%s: restored %v, or changed what was there", name, keys)
		}
	}
}

func TestRestoreFailsClosed(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		what, name string
		prepare    func(vault.Vault) error
	}{
		{"private in the backup alone", "ssh", func(v vault.Vault) error { return v.Store("ssh", f.ssh, false) }},
		{"private since the backup", "blog", func(v vault.Vault) error { return v.Store("blog", f.blog, true) }},
		{"private and retired since the backup", "blog", func(v vault.Vault) error { return v.StoreRetired("blog", f.blog, true) }},
	} {
		newHost := t.TempDir()
		check(t, c.prepare(vault.At(newHost)))
		_, err := f.restore(newHost)
		check(t, err)
		if private, err := vault.At(newHost).Private(c.name); !private {
			t.Errorf("%s: the service is public (%v)", c.what, err)
		}
	}
}

func TestDamagedKeysDoNotHoldUpTheRest(t *testing.T) {
	f := newFixture(t)
	v := vault.At(f.stateDir)
	check(t, os.Truncate(filepath.Join(v.Dir("blog"), onion.SecretKeyFile), 95))
	archive, err := Make(f.stateDir, f.identity.Recipient())
	if err == nil || !strings.Contains(err.Error(), `"blog" is not in the backup`) || len(archive.Keys) != 2 {
		t.Fatalf("with a damaged key in use: %v, %v", archive, err)
	}
	_, err = v.Retire("blog")
	check(t, err)
	archive, err = Make(f.stateDir, f.identity.Recipient())
	if err != nil || len(archive.Warnings) != 1 || len(archive.Keys) != 2 {
		t.Fatalf("with a damaged retired key: %v, %v", archive, err)
	}
}

func TestKeyRetiredTwice(t *testing.T) {
	f := newFixture(t)
	v := vault.At(f.stateDir)
	check(t, v.StoreRetired("ssh", f.ssh, false))
	_, err := v.Retire("ssh")
	check(t, err)
	archive, err := Make(f.stateDir, f.identity.Recipient())
	check(t, err)
	keys, err := Restore(t.TempDir(), bytes.NewReader(archive.Encrypted), f.identity)
	check(t, err)
	if !slices.Contains(keys, Key{Name: "ssh", Address: f.ssh.Address(), Private: true, Retired: true, Changed: true}) {
		t.Errorf("restored %v", keys)
	}
}

type member struct {
	name, content string
	kind          byte
}

func (f *fixture) seal(t *testing.T, members ...member) []byte {
	var encrypted bytes.Buffer
	plain, err := age.Encrypt(&encrypted, f.identity.Recipient())
	check(t, err)
	archive := tar.NewWriter(plain)
	for _, m := range members {
		check(t, archive.WriteHeader(&tar.Header{Typeflag: m.kind, Name: m.name, Linkname: "/etc", Size: int64(len(m.content))}))
		_, err := io.WriteString(archive, m.content)
		check(t, err)
	}
	check(t, archive.Close())
	_, err = plain.Write(make([]byte, 100<<10)) // so that tar ends before age's last chunk
	check(t, err)
	check(t, plain.Close())
	return encrypted.Bytes()
}

func TestBadArchiveWritesNothing(t *testing.T) {
	f := newFixture(t)
	var file strings.Builder
	check(t, f.blog.WriteSecretFile(&file))
	secret := file.String()
	version, good := member{name: formatFile, content: format}, member{name: "keys/a/" + onion.SecretKeyFile, content: secret}
	with := func(m member) []byte { return f.seal(t, version, good, m) }
	keyIn := func(dir string) []byte { return with(member{name: dir + onion.SecretKeyFile, content: secret}) }
	whole := f.seal(t, version, good)
	if keys, err := Restore(t.TempDir(), bytes.NewReader(whole), f.identity); err != nil || len(keys) != 1 {
		t.Fatalf("the sound archive gives %v, %v", keys, err)
	}
	for _, c := range []struct {
		encrypted []byte
		want      string
	}{
		{keyIn("../"), "no such file"},
		{keyIn("/keys/b/"), "no such file"},
		{keyIn("keys/../"), "no such file"},
		{keyIn("keys/b/../../../"), "no such file"},
		{keyIn("retired/../b/"), "no such file"},
		{keyIn("keys/b\x1b[2J/"), "no such file"},
		{keyIn("tickets/b/"), "no such file"},
		{with(member{name: "keys/a/authorized_clients"}), "no such file"},
		{with(member{name: "keys/b", kind: tar.TypeSymlink}), "no links"},
		{with(member{name: "keys/a/hostname", kind: tar.TypeLink}), "no links"},
		{with(good), "occurs twice"},
		{with(member{name: "keys/a/private", content: strings.Repeat("x", maxFileSize+1)}), "this large"},
		{with(member{name: "keys/b/private"}), "has no " + onion.SecretKeyFile},
		{with(member{name: "keys/b/" + onion.SecretKeyFile, content: secret[:95]}), "95 bytes"},
		{with(member{name: "keys/a/hostname", content: f.ssh.Address().String()}), "a file beside it"},
		{with(member{name: "keys/a/hostname", content: secret}), "holds no onion address"},
		{with(member{name: "keys/a/" + onion.PublicKeyFile, content: string(f.ssh.Address().PublicFile())}), "a file beside it"},
		{f.seal(t, good), "onionctl did not make it"},
		{f.seal(t, member{name: formatFile, content: "onionctl backup 2"}, good), "newer onionctl"},
		{whole[:len(whole)-1], "cut short"},
		{[]byte(secret + "\n"), "no age file"},
	} {
		parent := t.TempDir()
		_, err := Restore(filepath.Join(parent, "a", "state"), bytes.NewReader(c.encrypted), f.identity)
		if exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "type0") {
			t.Errorf("error %v, want one with %q", err, c.want)
		}
		if written := snapshot(t, parent); len(written) > 0 {
			t.Errorf("%s: wrote %v", c.want, slices.Collect(maps.Keys(written)))
		}
	}
}
