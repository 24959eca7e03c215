//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/exit"
)

// writeNewFile writes a file for the caller alone. It replaces none, as that one may hold a key's only copy.
func writeNewFile(path string, content []byte) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	name := filepath.Base(path)
	err = durable.WriteNew(dir, name, durable.Access{Mode: 0o600}, durable.Bytes(content))
	if errors.Is(err, fs.ErrExist) {
		return exit.With(exit.Usage, fmt.Errorf("%s exists, and onionctl overwrites no file that may hold a key; choose another name", path))
	} else if err != nil {
		return err
	}
	return durable.Sync(dir)
}
