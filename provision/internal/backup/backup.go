// Package backup turns the vault into one age-encrypted tar archive, and back.
//
// The archive has the vault's own layout, and beside it a file that states the format's version.
// It holds keys and their records alone: an open ticket must not exist on two hosts.
package backup

import (
	"path"
	"strings"
	"unicode"

	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

const (
	formatFile = "format"
	format     = "onionctl backup 1"

	// Make keeps to this too, so that it makes no backup that Restore refuses.
	maxKeys = 100_000
)

// Key describes one key of a backup.
type Key struct {
	Name    string        `json:"name"`
	Address onion.Address `json:"address"`
	Private bool          `json:"private"`
	Retired bool          `json:"retired"`
	Changed bool          `json:"changed"` // the restore wrote something for it
}

// folder is a key on its way between a vault and an archive.
type folder struct {
	Key
	secret *onion.SecretKey
}

func (f *folder) path() string {
	if f.Retired {
		return path.Join(vault.RetiredDir, f.Name, f.Address.String())
	}
	return path.Join(vault.KeysDir, f.Name)
}

func wipe(folders []*folder) {
	for _, f := range folders {
		if f.secret != nil {
			f.secret.Wipe()
		}
	}
}

// plainName reports whether a name is one that the vault lists, and is safe to print.
func plainName(name string) bool {
	return name != "" && name[0] != '.' && len(name) <= 255 && !strings.ContainsFunc(name, unicode.IsControl)
}
