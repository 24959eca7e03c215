package configfile

import (
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/onionctl/onionctl/provision/config"
)

// The size of sockaddr_un's path, less its final zero.
const maxSocketPath = 107

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func absolutePath(text, folder string) (string, error) {
	switch {
	case strings.HasPrefix(text, "~") || strings.HasPrefix(text, "$"):
		return "", errors.New("~ and $VARIABLES are not expanded; write the whole path")
	case filepath.IsAbs(text):
		return filepath.Clean(text), nil
	}
	path, err := filepath.Abs(filepath.Join(folder, text))
	if hasControl(path) {
		return "", errors.New("the folder that this path starts at has a control character in its name; write the whole path")
	}
	return path, err
}

// parseEndpoint reads PORT, HOST:PORT or unix:PATH, and HOST alone if there is a default port.
func parseEndpoint(text, folder string, defaultPort uint16) (config.Endpoint, error) {
	if path, ok := strings.CutPrefix(text, "unix:"); ok {
		return parseSocket(strings.TrimSpace(path), folder)
	}
	if strings.HasPrefix(text, "/") {
		return config.Endpoint{}, errors.New("write unix: before the path of a socket")
	}
	host, portText, hasPort := splitHostPort(text)
	address, err := parseHost(host)
	if err != nil {
		return config.Endpoint{}, err
	}
	port := defaultPort
	if hasPort || port == 0 {
		if port, err = parsePortNumber(portText); err != nil {
			return config.Endpoint{}, err
		}
	}
	return config.Endpoint{Network: "tcp", Address: netip.AddrPortFrom(address, port).String()}, nil
}

func splitHostPort(text string) (host, port string, hasPort bool) {
	if i := strings.LastIndexByte(text, ':'); i >= 0 && !strings.HasSuffix(text, "]") {
		return text[:i], text[i+1:], true
	}
	if strings.Trim(text, "-0123456789") == "" {
		return "localhost", text, true
	}
	return text, "", false
}

func parseHost(text string) (netip.Addr, error) {
	if strings.EqualFold(text, "localhost") {
		return loopback, nil
	}
	bare := strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	address, err := netip.ParseAddr(bare)
	switch {
	case strings.Contains(bare, ":") && text != "["+bare+"]":
		return netip.Addr{}, errors.New("too many colons; an IPv6 address goes in brackets, as in [::1]:8080")
	case err != nil || address.Zone() != "" || address.Is4() && text != bare:
		return netip.Addr{}, fmt.Errorf("%s is no IP address; give one, because Tor exits when a host name fails to resolve", quote(text))
	}
	return address.Unmap(), nil
}

func parsePortNumber(text string) (uint16, error) {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || number == 0 {
		return 0, fmt.Errorf("a port is a whole number from 1 to 65535, not %s", quote(text))
	}
	return uint16(number), nil
}

func parseSocket(path, folder string) (config.Endpoint, error) {
	if len(path) >= 2 && path[0] == '"' && path[len(path)-1] == '"' {
		path = path[1 : len(path)-1]
	}
	if path == "" {
		return config.Endpoint{}, errors.New("a path must follow unix:, as in unix:/run/blog.sock")
	}
	path, err := absolutePath(path, folder)
	switch {
	case err != nil:
		return config.Endpoint{}, err
	case strings.ContainsAny(path, `"\`):
		return config.Endpoint{}, errors.New("the path of a socket cannot hold a quote or a backslash")
	case path != strings.TrimSpace(path):
		return config.Endpoint{}, errors.New("the path of a socket cannot end in a space")
	case len(path) > maxSocketPath:
		return config.Endpoint{}, fmt.Errorf("the path of a socket can have %d bytes, and this one has %d", maxSocketPath, len(path))
	}
	return config.Endpoint{Network: "unix", Address: path}, nil
}
