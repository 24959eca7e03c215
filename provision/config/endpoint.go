package config

// Endpoint is a socket, in the terms of net.Dial. The zero value is none.
type Endpoint struct {
	Network string // "tcp" or "unix"
	Address string // a literal IP address and a port, as in "[::1]:80", or an absolute path
}

// String returns "127.0.0.1:80" or "unix:/path", without any quoting.
func (e Endpoint) String() string {
	if e.Network == "unix" {
		return "unix:" + e.Address
	}
	return e.Address
}
