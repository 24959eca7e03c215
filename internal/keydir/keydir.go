// Package keydir reads and writes key folders in Tor's layout.
package keydir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/onionctl/onionctl/internal/durable"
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
	return Read(file)
}

// Read reads an open secret key file, and closes it.
func Read(file *os.File) (*onion.SecretKey, error) {
	defer file.Close()
	key, err := onion.ReadSecretKey(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return key, nil
}

// Create writes Tor's three files in a new folder, whole or not at all, and durably, with any
// further files, which come first: what a crash leaves has no key without them. It never replaces a folder that holds anything.
func Create(dir string, key *onion.SecretKey, further ...File) error {
	parent, err := durable.MakeDirs(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer parent.Close()
	files := append(Pair(key), File{onion.HostnameFile, durable.Bytes([]byte(key.Address().String() + "\n"))})
	return durable.CreateDir(parent, filepath.Base(dir), durable.Access{Mode: 0o700}, func(staged *os.Root) error {
		return Fill(staged, nil, slices.Concat(further, files))
	})
}

// File is a file of a key folder.
type File struct {
	Name    string
	Content durable.Content
}

// Pair returns the secret and the public key file, the one that cannot be made again first.
func Pair(key *onion.SecretKey) []File {
	return []File{
		{onion.SecretKeyFile, key.WriteSecretFile},
		{onion.PublicKeyFile, durable.Bytes(key.Address().PublicFile())},
	}
}

// Fill writes files into a staged folder, for their owner alone; a nil owner is the caller.
func Fill(staged *os.Root, owner *durable.Owner, files []File) error {
	for _, file := range files {
		if err := durable.WriteNew(staged, file.Name, durable.Access{Mode: 0o600, Owner: owner}, file.Content); err != nil {
			return err
		}
	}
	return nil
}

// PrepareParent makes the folder that key folders will go in, and proves that one can be made
// there, so that a search of hours does not end in a key with nowhere to go.
func PrepareParent(parent string) error {
	dir, err := durable.MakeDirs(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	probe, err := os.MkdirTemp(parent, ".probe.*")
	if err != nil {
		return fmt.Errorf("cannot write keys to %s: %w", parent, errors.Unwrap(err))
	}
	return os.Remove(probe)
}
