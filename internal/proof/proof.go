// Package proof reads and checks proofs that somebody holds the key of an onion address.
package proof

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
)

const (
	maxTextSize = 64 << 20
	maxLineSize = 1 << 10
)

// ReadText reads the text to sign or check, byte for byte. Signing hashes it twice, and a text
// that changed in between would give the key away, so it is held in memory.
func ReadText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxTextSize+1))
	if len(text) > maxTextSize {
		return nil, fmt.Errorf("the text is larger than the limit of %d MiB; use its checksum as the text", maxTextSize>>20)
	}
	return text, err
}

// Encode returns a signature as one line of base64, without the newline.
func Encode(signature []byte) string { return base64.StdEncoding.EncodeToString(signature) }

// ReadSignature reads what Encode wrote, however a mail program or a Windows shell has wrapped it.
// Its error never quotes the content, as the wrong file may be a secret.
func ReadSignature(r io.Reader) ([]byte, error) {
	line, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxLineSize), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	signature, err := base64.StdEncoding.Strict().DecodeString(strings.Join(strings.Fields(string(line)), ""))
	if err != nil || len(signature) != ed25519.SignatureSize {
		return nil, errors.New("this is no signature: one is 88 characters of base64, as 'onionctl prove' prints them")
	}
	return signature, nil
}

// Verify checks a signature that SecretKey.Prove made.
func Verify(address onion.Address, text, signature []byte) error {
	// For such points, signatures that pass plain Ed25519 can be made without the address's key.
	if _, err := walk.ParsePoint(address[:]); err != nil {
		return fmt.Errorf("%s is no address that a key can have: %w", address, err)
	}
	if !ed25519.Verify(address[:], slices.Concat([]byte(onion.ProofPrefix), text), signature) {
		return fmt.Errorf("the signature is not that of %s over this text; every byte counts, the line endings too", address)
	}
	return nil
}
