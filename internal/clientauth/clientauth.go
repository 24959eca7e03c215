// Package clientauth makes and reads the X25519 keys with which clients reach a private service.
package clientauth

import (
	"crypto/rand"
	"encoding/base32"
	"errors"
	"strings"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
	"golang.org/x/crypto/curve25519"

	"github.com/onionctl/onionctl/provision/config"
)

const keyType = "descriptor:x25519:"

var encoding = base32.StdEncoding.WithPadding(base32.NoPadding)

var errPrivate = errors.New("this is a client's private key, which stays with the client; " +
	"give the public one, or make a new pair with 'onionctl client new'")

// ParsePublic reads "descriptor:x25519:KEY" or the bare key, in either case.
// Its errors never quote the text, which may be the private half.
func ParsePublic(text string) (config.ClientKey, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if strings.Index(text, strings.ToUpper(keyType)) > 0 {
		return config.ClientKey{}, errPrivate // only an .auth_private line starts with an address
	}
	text = strings.TrimRight(strings.TrimPrefix(text, strings.ToUpper(keyType)), "=")
	raw, err := encoding.DecodeString(text)
	if err != nil || len(raw) != curve25519.PointSize || len(text) != encoding.EncodedLen(len(raw)) {
		return config.ClientKey{}, errors.New("a client's key is " + keyType +
			" and 52 characters from A-Z and 2-7; 'onionctl client new' makes one")
	}
	// Clamping makes any scalar a multiple of the cofactor, so any will do.
	if _, err := curve25519.X25519(make([]byte, curve25519.ScalarSize), raw); err != nil {
		return config.ClientKey{}, errors.New("this key has low order, so it protects nothing and can crash Tor; " +
			"make a new pair with 'onionctl client new'")
	}
	if plainlyPrivate(raw) {
		return config.ClientKey{}, errPrivate
	}
	return config.ClientKey(raw), nil
}

// plainlyPrivate reports whether the bytes are a clamped scalar and cannot be a public key.
// That holds for 15 of 16 clamped scalars.
func plainlyPrivate(raw []byte) bool {
	return raw[0]&7 == 0 && raw[31]&0xc0 == 0x40 && !inPrimeOrderGroup(raw)
}

func inPrimeOrderGroup(montgomery []byte) bool {
	u, _ := new(field.Element).SetBytes(montgomery) // fails on the length alone
	one := new(field.Element).One()
	y := new(field.Element).Subtract(u, one)
	y.Multiply(y, u.Invert(u.Add(u, one)))
	point, err := new(edwards25519.Point).SetBytes(y.Bytes())
	if err != nil {
		return false
	}
	// The scalar -1 is the group's order less one: it negates the group's members and no other point.
	minusOne, _ := edwards25519.NewScalar().SetCanonicalBytes(one.Bytes()) // one is canonical
	minusOne.Negate(minusOne)
	return new(edwards25519.Point).ScalarMult(minusOne, point).Equal(new(edwards25519.Point).Negate(point)) == 1
}

// Generate returns a new pair: the public key, and the private one as the part of an
// .auth_private line that follows "ADDRESS:". ParsePublic is sure to refuse the private one.
func Generate() (public config.ClientKey, private string, err error) {
	scalar := make([]byte, curve25519.ScalarSize)
	defer clear(scalar)
	for !plainlyPrivate(scalar) {
		_, _ = rand.Read(scalar) // never fails
		scalar[0] &= 0xf8
		scalar[31] = scalar[31]&0x3f | 0x40
	}
	point, err := curve25519.X25519(scalar, curve25519.Basepoint)
	if err != nil {
		return config.ClientKey{}, "", err
	}
	return config.ClientKey(point), keyType + encoding.EncodeToString(scalar), nil
}
