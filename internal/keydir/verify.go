package keydir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/onionctl/onionctl/onion"
)

// Report is what Verify found in one folder.
type Report struct {
	Dir      string   `json:"dir"`
	Address  string   `json:"address,omitempty"`
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
}

// Verify checks a key folder: the pair, the address, the clamping and the modes. Tor writes a
// missing public file or hostname again, so only wrong ones are problems.
func Verify(dir string) Report {
	report := Report{Dir: dir, Problems: []string{}}
	note := func(err error) {
		if err != nil {
			report.Problems = append(report.Problems, err.Error())
		}
	}
	key, err := Load(filepath.Join(dir, onion.SecretKeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; name each key's own folder, as in keys/*.onion", err)
	}
	if err != nil {
		note(err)
		return report
	}
	defer key.Wipe()
	address := key.Address()
	report.Address = address.String()

	if !key.Clamped() {
		note(errors.New("the scalar is not clamped; Tor uses it as it is, but other software may derive another address"))
	}
	note(checkDerived(dir, onion.PublicKeyFile, address, onion.ParsePublicFile))
	note(checkDerived(dir, onion.HostnameFile, address, func(content []byte) (onion.Address, error) {
		named, err := onion.ParseAddress(string(content))
		if err != nil {
			return named, errors.New("not an onion address") // unquoted: the wrong file may be a secret
		}
		return named, nil
	}))
	if named, err := onion.ParseAddress(filepath.Base(dir)); err == nil && named != address {
		note(errors.New("the folder is named after another address"))
	}
	note(checkMode(dir, 0o700))
	for _, name := range []string{onion.SecretKeyFile, onion.PublicKeyFile, onion.HostnameFile} {
		note(checkMode(filepath.Join(dir, name), 0o600))
	}
	report.OK = len(report.Problems) == 0
	return report
}

func checkDerived(dir, name string, want onion.Address, parse func([]byte) (onion.Address, error)) error {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	got, err := parse(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if got != want {
		return fmt.Errorf("%s belongs to %s, not to the secret key", name, got)
	}
	return nil
}

func checkMode(path string, want fs.FileMode) error {
	info, err := os.Stat(path)
	// Windows has access lists in place of modes.
	if errors.Is(err, fs.ErrNotExist) || runtime.GOOS == "windows" {
		return nil
	} else if err != nil {
		return err
	}
	if mode := info.Mode().Perm(); mode&^want != 0 {
		return fmt.Errorf("%s has mode %04o; run chmod %o on it", strings.TrimSuffix(path, "/"), mode, want)
	}
	return nil
}
