// Package agekeys reads the recipients, identities and passphrases that lock and open a backup.
// The library's parse errors can quote a secret, so none is passed on.
package agekeys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// Recipients reads public keys, given as text and in files of one a line.
func Recipients(texts, files []string) ([]age.Recipient, error) {
	const form = "public keys start with age1, and 'age-keygen -y IDENTITY_FILE' prints one"
	var all []age.Recipient
	for i, text := range texts {
		parsed, err := age.ParseRecipients(strings.NewReader(strings.TrimSpace(text)))
		if err != nil {
			return nil, fmt.Errorf("recipient %d is no age public key; %s", i+1, form)
		}
		all = append(all, parsed...)
	}
	listed, err := parseFiles(files, age.ParseRecipients, "age public keys; "+form)
	return append(all, listed...), err
}

// Identities reads files that age-keygen wrote.
func Identities(files []string) ([]age.Identity, error) {
	return parseFiles(files, age.ParseIdentities, "age identities, which start with AGE-SECRET-KEY-; name the file that age-keygen wrote")
}

func parseFiles[Key any](paths []string, parse func(io.Reader) ([]Key, error), wanted string) ([]Key, error) {
	var all []Key
	for _, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		keys, err := parse(bytes.NewReader(text))
		if clear(text); err != nil {
			return nil, fmt.Errorf("%s is not a list of %s", path, wanted)
		}
		all = append(all, keys...)
	}
	return all, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if failed, ok := errors.AsType[*os.PathError](err); ok && strings.HasPrefix(path, "AGE-SECRET-KEY-") {
		return nil, fmt.Errorf("give the name of a file, not the identity itself: %w", failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileSize+1), unicode.BOMOverride(transform.Nop)))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return text, err
}
