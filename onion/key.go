package onion

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/secret"
)

// SecretKey is an expanded Ed25519 key: a scalar and a nonce half. It lives in locked memory
// until Wipe, and formats as its address alone.
type SecretKey struct {
	file    *secret.Buffer // as Tor stores it: header, scalar, nonce half
	address Address
}

// GenerateKey returns a random key.
func GenerateKey() *SecretKey {
	for {
		scalar := secret.NewScalar()
		key, err := NewSecretKey(scalar.Bytes()[:32])
		scalar.Wipe()
		if err == nil {
			return key
		}
	}
}

// NewSecretKey joins a clamped 32-byte scalar to a fresh random nonce half.
func NewSecretKey(scalar []byte) (*SecretKey, error) {
	if len(scalar) != 32 || !clamped(scalar) {
		return nil, errors.New("the scalar of a new key must be 32 bytes in clamped form")
	}
	key := &SecretKey{file: secret.New()}
	copy(key.file.Bytes(), secretHeader)
	copy(key.scalarBytes(), scalar)
	_, _ = rand.Read(key.nonceHalf()) // never fails
	return key.finish()
}

// finish checks the halves and derives the address. It wipes a key that it refuses.
func (k *SecretKey) finish() (*SecretKey, error) {
	scalar := k.scalar()
	defer scalar.Set(edwards25519.NewScalar())
	var err error
	switch {
	case scalar.Equal(edwards25519.NewScalar()) == 1:
		err = errors.New("its scalar is zero, which is no key")
	case subtle.ConstantTimeCompare(k.nonceHalf(), make([]byte, 32)) == 1:
		err = errors.New("its last 32 bytes, the nonce half, are all zero, so its signatures give the key away")
	}
	if err != nil {
		k.Wipe()
		return nil, err
	}
	k.address = Address(new(edwards25519.Point).ScalarBaseMult(scalar).Bytes())
	return k, nil
}

func (k *SecretKey) scalarBytes() []byte { return k.file.Bytes()[headerSize : headerSize+32] }
func (k *SecretKey) nonceHalf() []byte   { return k.file.Bytes()[headerSize+32:] }

// scalar reduces without clamping, as Tor does: clamping would change the address.
func (k *SecretKey) scalar() *edwards25519.Scalar {
	var wide [64]byte
	defer clear(wide[:])
	copy(wide[:], k.scalarBytes())
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(wide[:]) // fails on the length alone
	return scalar
}

func clamped(scalar []byte) bool { return scalar[0]&7 == 0 && scalar[31]&0xc0 == 0x40 }

// Address returns the address, derived from the secret.
func (k *SecretKey) Address() Address { return k.address }

// Clamped reports whether the scalar has the form that Ed25519 key generation gives.
// Tor uses other scalars as they are, and so does this package.
func (k *SecretKey) Clamped() bool { return clamped(k.scalarBytes()) }

// Equal reports, in constant time, whether both halves of two keys are the same.
func (k *SecretKey) Equal(other *SecretKey) bool {
	return subtle.ConstantTimeCompare(k.file.Bytes(), other.file.Bytes()) == 1
}

// Wipe zeroes the key. Only Address, Format and Wipe may be called afterwards.
func (k *SecretKey) Wipe() { k.file.Wipe() }

// Format prints the address for every verb.
func (k SecretKey) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "(secret key of %s)", k.address)
}
