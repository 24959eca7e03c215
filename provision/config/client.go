package config

import "encoding/base32"

// Client may connect to a private service.
type Client struct {
	Name string // a plain file name, for NAME.auth
	Key  ClientKey
}

// ClientKey is a client's X25519 public key.
type ClientKey [32]byte

// String returns "descriptor:x25519:…", the line of a file in authorized_clients.
func (k ClientKey) String() string {
	return "descriptor:x25519:" + base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(k[:])
}
