//go:build linux

package tortest

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Client is a Tor client on the private network.
type Client struct {
	tor  *Tor
	http *http.Client
}

// Fetch is Client.Fetch by a shared client that holds no keys.
func (n *Network) Fetch(t testing.TB, address string) string {
	t.Helper()
	return n.client.Fetch(t, address)
}

// NewClient starts a client with empty caches, which ends with the test. Each key is the line of
// an .auth_private file: ADDRESS:descriptor:x25519:KEY, the address without ".onion".
func (n *Network) NewClient(t testing.TB, keys ...string) *Client {
	t.Helper()
	client, err := n.startClient(keys)
	check(t, err)
	t.Cleanup(client.tor.Stop)
	return client
}

func (n *Network) startClient(keys []string) (*Client, error) {
	dir, err := newDir()
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	for i, key := range keys {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".auth_private")), []byte(key), 0o600); err != nil {
			return nil, err
		}
	}
	socks := filepath.Join(dir, "socks")
	tor, err := newTor(TorOptions{Network: n, Torrc: lines("SocksPort unix:"+socks+" ExtendedErrors", "ClientOnionAuthDir "+dir)})
	if err != nil {
		return nil, err
	}
	if err := tor.launch(); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		// Tor keeps streams with different passwords apart, so a retry never waits on a dead circuit.
		Proxy: func(*http.Request) (*url.URL, error) {
			return &url.URL{Scheme: "socks5h", Host: "tor:9050", User: url.UserPassword("test", fmt.Sprint(time.Now().UnixNano()))}, nil
		},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socks)
		},
	}
	return &Client{tor: tor, http: &http.Client{Transport: transport, Timeout: 20 * time.Second}}, retry(tor.bootstrapped)
}

// Fetch returns the page at an address ("….onion", with or without a port), trying until it comes.
func (c *Client) Fetch(t testing.TB, address string) string {
	t.Helper()
	var page string
	Eventually(t, func() (err error) {
		if page, err = c.Try(address); err != nil {
			// Forget a descriptor that may be from before the service's last restart.
			c.forget(t)
		}
		return err
	})
	return page
}

// Try asks for the page once. Tor's extended SOCKS codes show in the error: "unknown code: 244"
// says that the service needs a key, and 245 that the key is wrong.
func (c *Client) Try(address string) (string, error) {
	response, err := c.http.Get("http://" + address + "/")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (c *Client) forget(t testing.TB) {
	t.Helper()
	cookie, err := os.ReadFile(filepath.Join(c.tor.DataDir, "control_auth_cookie"))
	check(t, err)
	conn, err := net.Dial("unix", c.tor.ControlSocket)
	check(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "AUTHENTICATE %x\r\nSIGNAL NEWNYM\r\nQUIT\r\n", cookie)
	check(t, err)
	_, err = io.Copy(io.Discard, conn)
	check(t, err)
}
