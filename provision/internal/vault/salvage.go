package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
)

// Salvage finishes a Store that a crash cut off, if that left a whole key which fits. It reports
// whether it did, and leaves all other leftovers as they are.
func (v Vault) Salvage(name string, fits func(onion.Address) bool) (bool, error) {
	keys, err := os.OpenRoot(filepath.Dir(v.Dir(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer keys.Close()
	leftovers, err := durable.Leftovers(keys, name)
	for _, staged := range leftovers {
		if saved, err := v.storeFrom(name, filepath.Join(keys.Name(), staged), fits); err != nil {
			return false, err
		} else if saved {
			return true, keys.RemoveAll(staged)
		}
	}
	return false, err
}

// storeFrom writes the key anew, as a leftover may lack files and may never have been synced.
func (v Vault) storeFrom(name, dir string, fits func(onion.Address) bool) (bool, error) {
	key, err := keydir.Load(dir)
	if err != nil {
		return false, nil // the crash came before the key was whole
	}
	defer key.Wipe()
	private, err := IsPrivate(dir)
	if err != nil || !fits(key.Address()) {
		return false, err
	}
	return true, v.Store(name, key, private)
}
