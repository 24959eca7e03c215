package clientauth

import (
	"crypto/ecdh"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/provision/config"
)

func publicOf(t *testing.T, scalar []byte) config.ClientKey {
	key, err := ecdh.X25519().NewPrivateKey(scalar)
	if err != nil {
		t.Fatal(err)
	}
	return config.ClientKey(key.PublicKey().Bytes())
}

func TestGenerate(t *testing.T) {
	for range 200 {
		public, private, err := Generate()
		if err != nil {
			t.Fatal(err)
		}
		scalar, err := encoding.DecodeString(strings.TrimPrefix(private, keyType))
		if err != nil || publicOf(t, scalar) != public {
			t.Fatalf("the halves are no pair (%v)", err)
		}
		if _, err := ParsePublic(private); !errors.Is(err, errPrivate) {
			t.Fatalf("the private half as a public key: %v", err)
		}
	}
}

func TestNoPublicKeyIsRefused(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	scalar := make([]byte, 32)
	for range 1000 { // one in 16 looks clamped
		_, _ = random.Read(scalar) // never fails
		want := publicOf(t, scalar)
		text := want.String()
		for _, form := range []string{text, strings.ToLower(text), text[len(keyType):], text + "====\r\n"} {
			if got, err := ParsePublic(form); err != nil || got != want {
				t.Fatalf("%q gives %v, %v", form, got, err)
			}
		}
	}
}

func TestLowOrderKeys(t *testing.T) {
	ones := strings.Repeat("ff", 30)
	for _, point := range []string{
		strings.Repeat("00", 32),
		"01" + strings.Repeat("00", 31),
		strings.Repeat("00", 31) + "80",
		"e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
		"5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157",
		"ec" + ones + "7f", "ed" + ones + "7f", "ee" + ones + "7f",
	} {
		raw, _ := hex.DecodeString(point)
		if _, err := ParsePublic(config.ClientKey(raw).String()); err == nil || !strings.Contains(err.Error(), "low order") {
			t.Errorf("%s: %v", point, err)
		}
	}
}
