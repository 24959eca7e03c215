package onion

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cretz/bine/torutil"
)

var testSeed = []byte("thirty-two bytes, a test's seed\xff")

// fileOfSeed expands a seed as RFC 8032 does, and returns Tor's file and the public key.
func fileOfSeed(seed []byte) ([]byte, Address) {
	expanded := sha512.Sum512(seed)
	expanded[0] &= 248
	expanded[31] = expanded[31]&63 | 64
	return slices.Concat([]byte(secretHeader), expanded[:]), Address(ed25519.NewKeyFromSeed(seed)[32:])
}

func TestAddressAgreesWithOtherImplementations(t *testing.T) {
	file, public := fileOfSeed(testSeed)
	key, err := ReadSecretKey(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	want := torutil.OnionServiceIDFromV3PublicKey(public[:]) + ".onion"
	if got := key.Address().String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if parsed, err := ParseAddress(" " + strings.ToUpper(want) + "\n"); err != nil || parsed != public {
		t.Errorf("parsed as %s, %v", parsed, err)
	}
	for _, bad := range []string{"", want[1:], want[:20] + "0" + want[21:], want[:56] + "a", want[1:56] + "d"} {
		if _, err := ParseAddress(bad); err == nil {
			t.Errorf("%q passed as an address", bad)
		}
	}
}

func TestKeyFileSurvivesReadingAndWriting(t *testing.T) {
	file, public := fileOfSeed(testSeed)
	file[headerSize] |= 1 // unclamped
	key, err := ReadSecretKey(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	var written bytes.Buffer
	if err := key.WriteSecretFile(&written); err != nil || !bytes.Equal(written.Bytes(), file) {
		t.Errorf("the file changed (%v)", err)
	}
	if key.Clamped() || key.Address() == public {
		t.Error("the key was clamped again")
	}
}

func TestNewKeysAreClampedAndHaveTheirOwnNonceHalf(t *testing.T) {
	file, _ := fileOfSeed(testSeed)
	scalar := file[headerSize : headerSize+32]
	first, _ := NewSecretKey(scalar)
	second, _ := NewSecretKey(scalar)
	if first.Address() != second.Address() || first.Equal(second) {
		t.Error("one scalar must give one address and two nonce halves")
	}
	for _, spoil := range []struct{ index, bit int }{{0, 1}, {31, 0x80}, {31, 0x40}} {
		spoiled := slices.Clone(scalar)
		spoiled[spoil.index] ^= byte(spoil.bit)
		if _, err := NewSecretKey(spoiled); err == nil {
			t.Errorf("accepted a scalar with bit %#x of byte %d flipped", spoil.bit, spoil.index)
		}
	}
}

func TestKeyIsNeverPrinted(t *testing.T) {
	file, _ := fileOfSeed(testSeed)
	key, _ := ReadSecretKey(bytes.NewReader(file))
	hidden := struct{ key SecretKey }{*key} // fmt calls no method on an unexported field
	encoded, _ := json.Marshal(map[string]any{"key": key})
	printed := string(encoded)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%x", "%d", "%q"} {
		printed += fmt.Sprintf(verb+verb+verb+verb, key, *key, hidden, key.file)
	}
	part := file[headerSize : headerSize+6]
	for _, leak := range []string{string(part), hex.EncodeToString(part), strings.Trim(fmt.Sprintf("%d", part), "[]"), fmt.Sprintf("%#x, %#x, %#x", part[0], part[1], part[2])} {
		if strings.Contains(printed, leak) {
			t.Errorf("the secret shows as %q", leak)
		}
	}
}

func TestWipeZeroesTheKey(t *testing.T) {
	key := GenerateKey()
	memory := key.file.Bytes()
	key.Wipe()
	if !bytes.Equal(memory, make([]byte, secretFileSize)) {
		t.Error("the memory still holds the key")
	}
}

func TestOtherFilesAreRefusedWithTheirCause(t *testing.T) {
	file, public := fileOfSeed(testSeed)
	inBase64 := func(b []byte) []byte { return []byte(base64.StdEncoding.EncodeToString(b) + "\r\n") }
	for name, c := range map[string]struct {
		content     []byte
		cause       string
		convertible bool
	}{
		"empty":            {nil, "empty", false},
		"cut":              {file[:95], "95 bytes", false},
		"public":           {public.PublicFile(), "public key file", false},
		"RSA":              {[]byte("-----BEGIN RSA PRIVATE KEY-----\nMIIC\n"), "version 2", false},
		"header":           {slices.Concat([]byte("X"), file[1:]), "does not start with", false},
		"zero scalar":      {slices.Concat(file[:32], make([]byte, 32), file[64:]), "zero", false},
		"zero nonce":       {slices.Concat(file[:64], make([]byte, 32)), "nonce half", false},
		"newline":          {append(slices.Clone(file), '\n'), "newline", true},
		"seed":             {testSeed, "seed", true},
		"Go's key":         {ed25519.NewKeyFromSeed(testSeed), "seed followed by its public key", true},
		"no header":        {file[32:], "without Tor's header", true},
		"base64 file":      {inBase64(file), "base64", true},
		"base64 seed":      {inBase64(testSeed), "base64 text of a 32-byte", true},
		"control port key": {append([]byte("ED25519-V3:"), inBase64(file[32:])...), "base64", true},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ReadSecretKey(bytes.NewReader(c.content))
			if err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Fatalf("got %v, want %q", err, c.cause)
			}
			_, command, found := strings.Cut(err.Error(), "convert it with: ")
			if found != c.convertible {
				t.Fatalf("got %v", err)
			}
			if found && !bytes.Equal(convert(t, command, c.content), file) {
				t.Errorf("%s does not give the key", command)
			}
		})
	}
}

func convert(t *testing.T, command string, content []byte) []byte {
	t.Helper()
	shell := exec.Command("sh", "-c", command)
	shell.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(shell.Dir, "FILE"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	converted, err := os.ReadFile(filepath.Join(shell.Dir, "NEW_FILE"))
	if err != nil {
		t.Fatal(err)
	}
	return converted
}

func FuzzReadSecretKey(f *testing.F) {
	file, _ := fileOfSeed(testSeed)
	for _, seed := range [][]byte{file, file[32:], testSeed, []byte("ED25519-V3:AAAA")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		key, err := ReadSecretKey(bytes.NewReader(content))
		if err != nil {
			return
		}
		defer key.Wipe()
		var written bytes.Buffer
		if err := key.WriteSecretFile(&written); err != nil || !bytes.Equal(written.Bytes(), content) || !bytes.HasPrefix(content, []byte(secretHeader)) {
			t.Errorf("accepted %q and wrote %q (%v)", content, written.Bytes(), err)
		}
	})
}
