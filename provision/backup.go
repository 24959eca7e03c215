package provision

import (
	"fmt"
	"io"

	"filippo.io/age"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/backup"
)

type (
	// Archive is the vault as one age file, with a list of what it holds.
	Archive = backup.Archive
	// ArchivedKey describes one key of an Archive.
	ArchivedKey = backup.Key
)

// Backup encrypts the keys of the vault, retired ones included. If some cannot be read, it returns
// an archive of the others together with the error.
func Backup(cfg *config.Config, recipients ...age.Recipient) (*Archive, error) {
	archive, err := backup.Make(cfg.StateDir, recipients...)
	if archive == nil {
		return nil, err
	}
	saved := map[string]bool{}
	for _, key := range archive.Keys {
		saved[key.Name] = saved[key.Name] || !key.Retired
	}
	for _, service := range cfg.Services {
		if !saved[service.Name] && !service.Absent {
			archive.Warnings = append(archive.Warnings,
				fmt.Sprintf("the backup has no key for %s; run 'onionctl apply', then back up again", service.Name))
		}
	}
	return archive, err
}

// Restore adds the keys of a backup to the vault, from where the next apply installs them, and
// returns those that are now there. It replaces no key: a service that has another one is an
// error, which does not hold up the rest.
func Restore(cfg *config.Config, encrypted io.Reader, identities ...age.Identity) ([]ArchivedKey, error) {
	return backup.Restore(cfg.StateDir, encrypted, identities...)
}
