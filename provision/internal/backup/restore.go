package backup

import (
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

// Restore adds a backup's keys to the vault of a state directory, and returns those that are now
// there. It writes nothing until the whole backup has proved sound, and it replaces nothing:
// a service that has another key is an error, which does not hold up the rest.
func Restore(stateDir string, encrypted io.Reader, identities ...age.Identity) ([]Key, error) {
	plain, err := age.Decrypt(encrypted, identities...)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return nil, errors.New("this passphrase or identity does not open the backup; give the one that it was made for")
	} else if err != nil {
		// The library's error quotes the start of the file, which could be a key.
		return nil, exit.With(exit.Usage, errors.New("this is no age file, or its header is damaged; name a file that 'onionctl backup' wrote"))
	}
	folders, err := read(plain)
	if err != nil {
		return nil, exit.With(exit.Usage, fmt.Errorf("the backup is refused, and nothing was restored: %w", err))
	}
	defer wipe(folders)
	var restored []Key
	var faults []error
	for _, f := range folders {
		if err := f.restore(vault.At(stateDir)); errors.Is(err, vault.ErrOccupied) {
			faults = append(faults, fmt.Errorf("%s: %s was not restored, as %w; to go back to the backup's address, "+
				"run 'onionctl retire %[1]s' and restore again", f.Name, f.Address, err))
		} else if err != nil {
			faults = append(faults, fmt.Errorf("%s: %s was not restored: %w", f.Name, f.Address, err))
		} else {
			restored = append(restored, f.Key)
		}
	}
	return restored, errors.Join(faults...)
}

func (f *folder) restore(v vault.Vault) error {
	dir, store := v.Dir(f.Name), v.Store
	if f.Retired {
		dir, store = v.RetiredDir(f.Name, f.Address), v.StoreRetired
	}
	wasPrivate, err := vault.IsPrivate(dir)
	if err != nil {
		return err
	}
	held, err := keydir.Load(dir)
	if f.Changed = err != nil; !f.Changed {
		held.Wipe()
	} else if !f.Private {
		// The service may have become private, and its key been retired, since the backup.
		if f.Private, err = vault.IsPrivate(v.RetiredDir(f.Name, f.Address)); err != nil {
			return err
		}
	}
	f.Changed = f.Changed || f.Private && !wasPrivate
	f.Private = f.Private || wasPrivate
	return store(f.Name, f.secret, f.Private)
}
