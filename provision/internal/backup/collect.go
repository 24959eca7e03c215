package backup

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

// collection is what could be read of a vault.
type collection struct {
	folders  []*folder
	byPath   map[string]*folder
	warnings []string
	faults   []error // keys in use that could not be read
}

// collect reads the keys in use before the retired ones, so that a key that is retired meanwhile
// is seen at least once.
func collect(v vault.Vault) *collection {
	c := &collection{byPath: map[string]*folder{}}
	names, err := v.Names()
	c.faults = append(c.faults, err)
	for _, name := range names {
		if err := c.add(v.Dir(name), Key{Name: name}); err != nil {
			c.faults = append(c.faults, fmt.Errorf("the key of %q is not in the backup: %w", name, err))
		}
	}
	names, err = v.RetiredNames()
	c.faults = append(c.faults, err)
	for _, name := range names {
		dirs, err := v.Retired(name)
		c.faults = append(c.faults, err)
		for _, dir := range dirs {
			// A key may be retired just because it is damaged, and must not fail every later backup.
			if err := c.add(dir, Key{Name: name, Retired: true}); err != nil {
				c.warnings = append(c.warnings, fmt.Sprintf("a retired key of %q is not in the backup: %v", name, err))
			}
		}
	}
	return c
}

func (c *collection) add(dir string, key Key) (err error) {
	if !plainName(key.Name) {
		return errors.New("its folder's name has a control character; rename it")
	}
	f := &folder{Key: key}
	if f.Private, err = vault.IsPrivate(dir); err != nil {
		return err
	}
	if f.secret, err = keydir.Load(filepath.Join(dir, onion.SecretKeyFile)); err != nil {
		return err
	}
	f.Address = f.secret.Address()
	if same := c.byPath[f.path()]; same != nil { // it was retired twice
		same.Private = same.Private || f.Private
		f.secret.Wipe()
		return nil
	}
	c.byPath[f.path()] = f
	c.folders = append(c.folders, f)
	return nil
}
