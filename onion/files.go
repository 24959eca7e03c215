package onion

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/onionctl/onionctl/internal/secret"
)

// The names of the files in a HiddenServiceDir.
const (
	SecretKeyFile = "hs_ed25519_secret_key"
	PublicKeyFile = "hs_ed25519_public_key"
	HostnameFile  = "hostname"
)

const (
	headerSize     = 32
	secretFileSize = headerSize + 64
	secretHeader   = "== ed25519v1-secret: type0 ==\x00\x00\x00"
	publicHeader   = "== ed25519v1-public: type0 ==\x00\x00\x00"

	// Enough of a file that is no key to tell what it is instead.
	diagnosisLimit = 4096
)

// ReadSecretKey reads Tor's secret key file. For anything else its error says what the file
// looks like and, where a command converts it, which; it never quotes the content.
func ReadSecretKey(r io.Reader) (*SecretKey, error) {
	key := &SecretKey{file: secret.New()}
	file := key.file.Bytes()
	n, err := io.ReadFull(r, file)
	var rest []byte
	if err == nil {
		rest, err = io.ReadAll(io.LimitReader(r, diagnosisLimit))
	}
	if n == secretFileSize && len(rest) == 0 && err == nil && bytes.HasPrefix(file, []byte(secretHeader)) {
		return key.finish()
	}
	defer key.Wipe()
	defer clear(rest)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	whole := slices.Concat(file[:n], rest)
	defer clear(whole)
	return nil, diagnose(whole)
}

// WriteSecretFile writes the content of Tor's secret key file, straight from locked memory.
func (k *SecretKey) WriteSecretFile(w io.Writer) error {
	_, err := w.Write(k.file.Bytes())
	return err
}

// PublicFile returns the content of Tor's public key file.
func (a Address) PublicFile() []byte { return append([]byte(publicHeader), a[:]...) }

// ParsePublicFile reads Tor's public key file.
func ParsePublicFile(content []byte) (Address, error) {
	key, ok := bytes.CutPrefix(content, []byte(publicHeader))
	if !ok || len(key) != len(Address{}) {
		return Address{}, errors.New("not a Tor public key file: one has a 32-byte header and a 32-byte key")
	}
	return Address(key), nil
}
