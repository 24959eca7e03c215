package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/onion"
)

// RetiredNames returns the services that have retired keys, sorted.
func (v Vault) RetiredNames() ([]string, error) {
	return folders(filepath.Join(v.stateDir, RetiredDir))
}

// Retired returns the paths of a service's retired key folders. One whose key was damaged when it
// was retired is named "damaged"; a name that was taken gets a number.
func (v Vault) Retired(name string) ([]string, error) {
	parent := filepath.Join(v.stateDir, RetiredDir, name)
	dirs, err := folders(parent)
	for i, dir := range dirs {
		dirs[i] = filepath.Join(parent, dir)
	}
	return dirs, err
}

// RetiredDir returns the folder that holds, or would hold, a retired key.
func (v Vault) RetiredDir(name string, address onion.Address) string {
	return filepath.Join(v.stateDir, RetiredDir, name, address.String())
}

// StoreRetired is Store for a key that the service no longer uses.
func (v Vault) StoreRetired(name string, key *onion.SecretKey, private bool) error {
	return store(v.RetiredDir(name, key.Address()), key, private)
}

// Retire moves a service's key folder among the retired ones, and returns where it went.
func (v Vault) Retire(name string) (string, error) {
	target := filepath.Join(v.stateDir, RetiredDir, name, "damaged")
	if key, err := v.Load(name); err == nil && key != nil {
		target = v.RetiredDir(name, key.Address())
		key.Wipe()
	}
	to, err := durable.MakeDirs(filepath.Dir(target))
	if err != nil {
		return "", err
	}
	defer to.Close()
	from, err := os.OpenRoot(filepath.Dir(v.Dir(name)))
	if err != nil {
		return "", err
	}
	defer from.Close()
	if target, err = unusedPath(target); err != nil {
		return "", err
	}
	if err := os.Rename(v.Dir(name), target); err != nil {
		return "", err
	}
	return target, errors.Join(durable.Sync(to), durable.Sync(from))
}

func unusedPath(wanted string) (string, error) {
	for n, path := 2, wanted; ; n++ {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return path, nil
		} else if err != nil {
			return "", err
		}
		path = wanted + "." + strconv.Itoa(n)
	}
}
