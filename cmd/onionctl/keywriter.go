package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
)

type writtenKey struct {
	Address onion.Address `json:"address"`
	Dir     string        `json:"dir"`
}

// keyWriter returns the function that writes a key to parent/ADDRESS.onion/ and reports it.
func keyWriter(out *output, parent string) func(*onion.SecretKey) error {
	result := struct {
		Keys []writtenKey `json:"keys"`
	}{[]writtenKey{}}
	out.result(&result, func(io.Writer) {})
	return func(key *onion.SecretKey) error {
		dir := filepath.Join(parent, key.Address().String())
		if !holdsKey(dir, key) {
			if err := keydir.Create(dir, key); err != nil {
				return err
			}
		}
		if out.json {
			result.Keys = append(result.Keys, writtenKey{key.Address(), dir})
		}
		out.result(&result, func(w io.Writer) { fmt.Fprintln(w, key.Address()) })
		return nil
	}
}

// holdsKey lets a result be redeemed again into the same folder.
func holdsKey(dir string, key *onion.SecretKey) bool {
	held, err := keydir.Load(dir)
	if err != nil {
		return false
	}
	defer held.Wipe()
	return held.Equal(key)
}
