package onion

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
)

const (
	printHeader = `printf '== ed25519v1-secret: type0 ==\0\0\0'`
	expandSeed  = `python3 -c 'import hashlib,sys; h=bytearray(hashlib.sha512(sys.stdin.buffer.read(32)).digest()); ` +
		`h[0]&=248; h[31]=h[31]&63|64; sys.stdout.buffer.write(h)'`
)

// diagnose says what a file that is no secret key file holds instead.
func diagnose(content []byte) error {
	text := bytes.TrimSpace(content)
	switch {
	case len(content) == 0:
		return errors.New("the file is empty")
	case bytes.HasPrefix(content, []byte(publicHeader)):
		return errors.New("this is the public key file; the secret is in " + SecretKeyFile)
	case bytes.HasPrefix(content, []byte(secretHeader)):
		if len(content) > secretFileSize && len(bytes.TrimSpace(content[secretFileSize:])) == 0 {
			return convertible("a newline follows the 96 bytes of the key", "head -c 96 FILE")
		}
		return fmt.Errorf("the header is Tor's, but the file has %d bytes in place of 96: it was cut short or changed as text", len(content))
	case bytes.Contains(content, []byte("RSA PRIVATE KEY")) || bytes.HasPrefix(text, []byte("RSA1024:")):
		return errors.New("this is the RSA key of a version 2 service, which Tor no longer runs; nothing converts it")
	}
	if err := diagnoseBase64(text); err != nil {
		return err
	}
	if err := diagnoseBare(content, "cat FILE", ""); err != nil {
		return err
	}
	if len(content) == secretFileSize {
		return errors.New(`the file has 96 bytes but does not start with "== ed25519v1-secret: type0 =="`)
	}
	return errors.New("not a Tor secret key file: one has 96 bytes, a 32-byte header and a 64-byte key")
}

func diagnoseBase64(text []byte) error {
	decode := `tr -d '\r' < FILE | base64 -d`
	if blob, ok := bytes.CutPrefix(text, []byte("ED25519-V3:")); ok {
		text, decode = blob, `cut -d: -f2 FILE | tr -d '\r' | base64 -d`
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	defer clear(decoded)
	if err != nil {
		return nil // not base64, so another diagnosis applies
	}
	if len(decoded) == secretFileSize && bytes.HasPrefix(decoded, []byte(secretHeader)) {
		return convertible("this is the key file as base64 text", decode)
	}
	return diagnoseBare(decoded, decode, "base64 text of ")
}

// diagnoseBare recognises a key without Tor's header; the command read prints its bytes.
func diagnoseBare(content []byte, read, wrapping string) error {
	fromSeed := fmt.Sprintf("{ %s; %s | %s; }", printHeader, read, expandSeed)
	switch {
	case len(content) == 32:
		return convertible("this looks like "+wrapping+"a 32-byte Ed25519 seed", fromSeed)
	case len(content) == 64 && isSeedAndPublicKey(content):
		return convertible("this is "+wrapping+"an Ed25519 seed followed by its public key", fromSeed)
	case len(content) == 64:
		return convertible("this looks like "+wrapping+"a 64-byte key without Tor's header",
			fmt.Sprintf("{ %s; %s; }", printHeader, read))
	}
	return nil
}

// isSeedAndPublicKey recognises the 64 bytes of Go and libsodium, which Tor would take for another key.
func isSeedAndPublicKey(content []byte) bool {
	pair := ed25519.NewKeyFromSeed(content[:32])
	defer clear(pair)
	return bytes.Equal(pair[32:], content[32:])
}

func convertible(cause, command string) error {
	return fmt.Errorf("%s; convert it with: (umask 077; set -C; %s > NEW_FILE)", cause, command)
}
