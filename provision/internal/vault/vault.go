// Package vault keeps every key that a configuration has used, outside Tor's reach. Nothing in it
// overwrites or deletes a key.
//
//	keys/NAME/                  the key of a service, in Tor's format
//	retired/NAME/ADDRESS.onion/ a key that the service no longer uses
//
// A file named "private" in such a folder records that the service admits listed clients only.
package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
)

// The names that make up the layout.
const (
	KeysDir     = "keys"
	RetiredDir  = "retired"
	PrivateFile = "private"
)

// ErrOccupied is what Store returns when the service has another key already.
var ErrOccupied = errors.New("the vault holds another key for this service")

var privateRecord = keydir.File{
	Name:    PrivateFile,
	Content: durable.Bytes([]byte("This service admits listed clients only. Only \"clients: none\" opens it.\n")),
}

// Vault is the vault in one state directory. Only writing creates its folders.
type Vault struct{ stateDir string }

// At returns the vault of a state directory.
func At(stateDir string) Vault { return Vault{stateDir} }

// Dir returns the folder of a service's key.
func (v Vault) Dir(name string) string { return filepath.Join(v.stateDir, KeysDir, name) }

// Names returns the services that have a key folder, sorted.
func (v Vault) Names() ([]string, error) { return folders(filepath.Join(v.stateDir, KeysDir)) }

// Load returns a service's key, or nil if it has none. The caller wipes it.
func (v Vault) Load(name string) (*onion.SecretKey, error) {
	key, err := keydir.Load(filepath.Join(v.Dir(name), onion.SecretKeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(v.Dir(name)); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	return key, err
}

// Store saves a service's key together with the record that it is private. If the key is there
// already, it only adds that record.
func (v Vault) Store(name string, key *onion.SecretKey, private bool) error {
	return store(v.Dir(name), key, private)
}

func store(dir string, key *onion.SecretKey, private bool) error {
	held, err := keydir.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if private {
			return keydir.Create(dir, key, privateRecord)
		}
		return keydir.Create(dir, key)
	} else if err != nil {
		return err
	}
	defer held.Wipe()
	if held.Address() != key.Address() {
		return fmt.Errorf("%w: %s in %s", ErrOccupied, held.Address(), dir)
	}
	if private {
		return setPrivate(dir, true)
	}
	return nil
}

// Private reports whether a service's key is recorded as private.
func (v Vault) Private(name string) (bool, error) { return IsPrivate(v.Dir(name)) }

// IsPrivate reports whether a key folder, in a vault or copied from one, is recorded as private.
func IsPrivate(dir string) (bool, error) {
	_, err := os.Lstat(filepath.Join(dir, PrivateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// SetPrivate adds or removes the record for a service that has a key.
func (v Vault) SetPrivate(name string, private bool) error { return setPrivate(v.Dir(name), private) }

func setPrivate(path string, private bool) error {
	if recorded, err := IsPrivate(path); err != nil || recorded == private {
		return err
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if private {
		return durable.Replace(dir, PrivateFile, durable.Access{Mode: 0o600}, privateRecord.Content)
	}
	return durable.Remove(dir, PrivateFile)
}

// folders lists the folders in a folder that may be missing, without work in progress.
func folders(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
