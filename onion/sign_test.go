package onion

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha512"
	"encoding/hex"
	"slices"
	"testing"
)

// keyOfSeed expands a seed as RFC 8032 does.
func keyOfSeed(t *testing.T, seed []byte) *SecretKey {
	t.Helper()
	expanded := sha512.Sum512(seed)
	expanded[0] &= 248
	expanded[31] = expanded[31]&63 | 64
	return keyOfHalves(t, expanded[:])
}

func keyOfHalves(t *testing.T, halves []byte) *SecretKey {
	t.Helper()
	key, err := ReadSecretKey(bytes.NewReader(slices.Concat([]byte(secretHeader), halves)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(key.Wipe)
	return key
}

func TestSignGivesRFC8032Vectors(t *testing.T) {
	abc := sha512.Sum512([]byte("abc"))
	for _, v := range []struct{ seed, message, signature string }{
		{"9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60", "",
			"e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"},
		{"4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb", "72",
			"92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00"},
		{"c5aa8df43f9f837bedb7442f31dcb7b166d38535076f094b85ce3a2e0b4458f7", "af82",
			"6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a"},
		{"833fe62409237b9d62ec77587520911e9a759cec1d19755b7da901b96dca3d42", hex.EncodeToString(abc[:]),
			"dc2a4459e7369633a52b1bf277839a00201009a3efbf3ecb69bea2186c26b58909351fc9ac90b3ecfdfbc7c66431e0303dca179c138ac17ad9bef1177331a704"},
	} {
		seed, _ := hex.DecodeString(v.seed)
		message, _ := hex.DecodeString(v.message)
		signature, err := keyOfSeed(t, seed).sign(message)
		if got := hex.EncodeToString(signature); err != nil || got != v.signature {
			t.Errorf("message %q: got %s, %v; want %s", v.message, got, err, v.signature)
		}
	}
}

func TestProveIsEd25519OverThePrefixedText(t *testing.T) {
	for size := range 300 {
		_, standard, _ := ed25519.GenerateKey(nil)
		text := make([]byte, size)
		_, _ = rand.Read(text)
		got, err := keyOfSeed(t, standard.Seed()).Prove(text)
		if want := ed25519.Sign(standard, append([]byte("onionctl proof v1\x00"), text...)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %x, text %x: got %x, %v; want %x", standard.Seed(), text, got, err, want)
		}
	}
}

func TestProveWithAnUnclampedScalar(t *testing.T) {
	key := keyOfHalves(t, bytes.Repeat([]byte{0xff}, 64))
	address := key.Address()
	signature, err := key.Prove([]byte("text"))
	if err != nil || !ed25519.Verify(address[:], []byte(ProofPrefix+"text"), signature) {
		t.Errorf("got %x, %v", signature, err)
	}
}

func TestNoSignatureLeavesUnderAnotherPublicKey(t *testing.T) {
	key := keyOfSeed(t, []byte("one"))
	key.address = keyOfSeed(t, []byte("another")).Address()
	if signature, err := key.Prove([]byte("text")); err == nil || signature != nil {
		t.Errorf("got %x, %v", signature, err)
	}
}
