package proof

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"testing"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/onion"
)

func TestVerify(t *testing.T) {
	key, text := onion.GenerateKey(), []byte("mine\n")
	defer key.Wipe()
	signature, err := key.Prove(text)
	if err != nil {
		t.Fatal(err)
	}
	if err := Verify(key.Address(), text, signature); err != nil {
		t.Error(err)
	}
	if Verify(key.Address(), []byte("mine\r\n"), signature) == nil {
		t.Error("another text passed")
	}
	for i := range signature {
		bent := slices.Clone(signature)
		if bent[i] ^= 1; Verify(key.Address(), text, bent) == nil {
			t.Errorf("a change in byte %d passed", i)
		}
	}
	public, private, _ := ed25519.GenerateKey(nil)
	if Verify(onion.Address(public), text, ed25519.Sign(private, text)) == nil {
		t.Error("a signature without the prefix passed")
	}
}

// Each case is a signature that plain Ed25519 accepts.
func TestVerifyRefusesPointsOutsideTheGroup(t *testing.T) {
	one, _ := edwards25519.NewScalar().SetCanonicalBytes(append([]byte{1}, make([]byte, 31)...))
	generator := edwards25519.NewGeneratorPoint()
	encoded, _ := hex.DecodeString("ec" + strings.Repeat("ff", 30) + "7f")
	orderTwo, err := new(edwards25519.Point).SetBytes(encoded)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		point  *edwards25519.Point
		scalar *edwards25519.Scalar
	}{
		"the identity": {edwards25519.NewIdentityPoint(), edwards25519.NewScalar()},
		"small order":  {orderTwo, edwards25519.NewScalar()},
		"mixed order":  {new(edwards25519.Point).Add(generator, orderTwo), one},
	} {
		address := onion.Address(c.point.Bytes())
		for text := []byte{}; ; text = append(text, 'x') {
			message := slices.Concat([]byte(onion.ProofPrefix), text)
			digest := sha512.Sum512(slices.Concat(generator.Bytes(), address[:], message))
			challenge, _ := edwards25519.NewScalar().SetUniformBytes(digest[:])
			signature := slices.Concat(generator.Bytes(), challenge.MultiplyAdd(challenge, c.scalar, one).Bytes())
			if ed25519.Verify(address[:], message, signature) {
				if Verify(address, text, signature) == nil {
					t.Errorf("%s passed", name)
				}
				break
			}
		}
	}
}

func TestReadSignature(t *testing.T) {
	signature := bytes.Repeat([]byte{0xfb}, ed25519.SignatureSize)
	line := Encode(signature)
	utf16 := "\xff\xfe" + strings.Join(strings.Split(line, ""), "\x00") + "\x00"
	for _, saved := range []string{line, "\ufeff" + line + "\r\n", "  " + line[:76] + "\n  " + line[76:], utf16} {
		if got, err := ReadSignature(strings.NewReader(saved)); err != nil || !bytes.Equal(got, signature) {
			t.Errorf("%q: got %x, %v", saved, got, err)
		}
	}
	for _, bad := range []string{"", line[4:], line + line, hex.EncodeToString(signature)} {
		if _, err := ReadSignature(strings.NewReader(bad)); err == nil {
			t.Errorf("%q passed", bad)
		}
	}
}

func TestReadTextRefusesWhatItWouldCutShort(t *testing.T) {
	if _, err := ReadText(io.MultiReader(bytes.NewReader(make([]byte, maxTextSize)), strings.NewReader("x"))); err == nil {
		t.Error("no error")
	}
}
