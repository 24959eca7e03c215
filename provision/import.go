package provision

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/safepath"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

// importState is the key that a service's "import" names.
type importState struct {
	address onion.Address
	private bool // its folder shows that the service admits listed clients only
}

// observeImport reads the key to import. Once the vault has a key, the source may go.
func (j *job) observeImport(service config.Service, vaulted bool) (*importState, error) {
	key, err := loadImport(service.Import)
	if errors.Is(err, fs.ErrNotExist) && vaulted {
		j.warn(fmt.Sprintf("%s: there is no key in %s, so the vault's is used; remove 'import:'", service.Name, service.Import))
		return nil, nil
	}
	var state importState
	if err == nil {
		state.address = key.Address()
		key.Wipe()
		state.private, err = markedPrivate(filepath.Dir(secretFileOf(service.Import)))
	}
	if err != nil {
		return nil, exit.With(exit.Usage, fmt.Errorf("%s: cannot import: %w", service.Name, err))
	}
	return &state, nil
}

// checkImports refuses every bad import at once, and before anything is touched.
func (j *job) checkImports() error {
	var faults []error
	importer := map[onion.Address]string{}
	for _, service := range j.cfg.Services {
		if service.Import == "" || service.Absent {
			continue
		}
		_, statErr := os.Lstat(j.vault.Dir(service.Name))
		state, err := j.observeImport(service, statErr == nil)
		if faults = append(faults, err); state == nil {
			continue
		}
		if other, taken := importer[state.address]; taken {
			faults = append(faults, fmt.Errorf("%s and %s both import the key of %s, and Tor runs a key once; keep one, with the ports of both",
				other, service.Name, state.address))
		}
		importer[state.address] = service.Name
	}
	return exit.With(exit.Usage, errors.Join(faults...))
}

func secretFileOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, onion.SecretKeyFile)
	}
	return path
}

// loadImport trusts no link, as the source is often a folder that Tor's user owns.
func loadImport(path string) (*onion.SecretKey, error) {
	path = secretFileOf(path)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if rsa := filepath.Join(filepath.Dir(path), "private_key"); filepath.Base(path) == onion.SecretKeyFile && fileExists(rsa) {
			path = rsa // to be refused for what it is
		}
	}
	file, _, err := safepath.Open(path)
	if err != nil {
		return nil, err
	}
	return keydir.Read(file)
}

func fileExists(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func markedPrivate(dir string) (bool, error) {
	if fileExists(filepath.Join(dir, vault.PrivateFile)) {
		return true, nil
	}
	return servicedir.HasClients(dir)
}
