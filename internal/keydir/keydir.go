// Package keydir reads and writes key folders that belong to the calling user, in Tor's layout.
package keydir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/onionctl/onionctl/onion"
)

// Load reads the secret key from a key folder, or from the secret key file itself.
func Load(path string) (*onion.SecretKey, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, onion.SecretKeyFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	key, err := onion.ReadSecretKey(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// Create writes Tor's three files in a new folder, whole or not at all, and durably.
// It never replaces a folder that holds anything.
func Create(dir string, key *onion.SecretKey) error {
	parent := filepath.Dir(dir)
	staged, err := os.MkdirTemp(parent, "."+filepath.Base(dir)+".*")
	if err != nil {
		return err
	}
	if err := fill(staged, key); err != nil {
		return errors.Join(err, os.RemoveAll(staged))
	}
	if err := os.Rename(staged, dir); err != nil {
		return errors.Join(err, os.RemoveAll(staged))
	}
	return SyncDir(parent)
}

func fill(dir string, key *onion.SecretKey) error {
	bytesOf := func(content []byte) func(io.Writer) error {
		return func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}
	}
	return errors.Join(
		os.Chmod(dir, 0o700), // whatever the umask
		writeNew(filepath.Join(dir, onion.PublicKeyFile), bytesOf(key.Address().PublicFile())),
		writeNew(filepath.Join(dir, onion.SecretKeyFile), key.WriteSecretFile),
		writeNew(filepath.Join(dir, onion.HostnameFile), bytesOf([]byte(key.Address().String()+"\n"))),
		SyncDir(dir),
	)
}

func writeNew(path string, write func(io.Writer) error) error {
	const mode fs.FileMode = 0o600
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(mode), write(file), file.Sync(), file.Close())
}

// SyncDir makes a folder's entries durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// PrepareParent makes the folder that key folders will go in, and proves that one can be made
// there, so that a search of hours does not end in a key with nowhere to go.
func PrepareParent(parent string) error {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(parent, ".probe.*")
	if err != nil {
		return fmt.Errorf("cannot write keys to %s: %w", parent, errors.Unwrap(err))
	}
	return os.Remove(probe)
}
