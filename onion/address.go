// Package onion holds the identity of a version 3 onion service: its address, its secret key,
// and the files in which Tor keeps them.
package onion

import (
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/sha3"
)

const (
	addressVersion = 3
	addressLength  = 56
	addressSuffix  = ".onion"
)

var addressEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// Address is a service's Ed25519 public key.
type Address [32]byte

// ParseAddress reads an address in either case, with or without ".onion".
func ParseAddress(text string) (Address, error) {
	id := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), addressSuffix)
	raw, err := addressEncoding.DecodeString(id)
	if err != nil || len(id) != addressLength || len(raw) < len(Address{}) {
		return Address{}, fmt.Errorf("%q is not an onion address: one has %d characters from a-z and 2-7", text, addressLength)
	}
	address := Address(raw)
	if address.ID() != id {
		return Address{}, fmt.Errorf("%q is not an onion address: its checksum is wrong, so look for a typo", text)
	}
	return address, nil
}

// ID returns the 56 characters without ".onion", as Tor's control port spells an address.
func (a Address) ID() string {
	//nolint:govet // x/crypto forwards this to the standard library, and vet would skip the step
	checksum := sha3.Sum256(slices.Concat([]byte(".onion checksum"), a[:], []byte{addressVersion}))
	return addressEncoding.EncodeToString(slices.Concat(a[:], checksum[:2], []byte{addressVersion}))
}

// String returns the host name, with ".onion".
func (a Address) String() string { return a.ID() + addressSuffix }

// MarshalText makes an address its host name in JSON.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }
