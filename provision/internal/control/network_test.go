package control

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/tortest"
	"github.com/onionctl/onionctl/onion"
)

func joinNetwork(t *testing.T, network *tortest.Network, torrc string) (*tortest.Tor, *Conn) {
	t.Helper()
	tor := tortest.StartTor(t, tortest.TorOptions{Network: network, Torrc: torrc})
	c := dial(t, targetOf(tor))
	tortest.Eventually(t, func() error {
		if progress, err := c.Bootstrap(t.Context()); progress != 100 {
			return fmt.Errorf("bootstrap is at %d: %w", progress, err)
		}
		return nil
	})
	return tor, c
}

func admitOneClient(t *testing.T, dir string) {
	t.Helper()
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	must(t, err)
	must(t, os.MkdirAll(dir+"/authorized_clients", 0o700))
	line := "descriptor:x25519:" + base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(key.PublicKey().Bytes())
	must(t, os.WriteFile(dir+"/authorized_clients/one.auth", []byte(line), 0o600))
}

func awaitPublished(t *testing.T, w *Watcher, dir string) onion.Address {
	t.Helper()
	hostname, err := os.ReadFile(dir + "/hostname")
	must(t, err)
	address, err := onion.ParseAddress(strings.TrimSpace(string(hostname)))
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	must(t, w.AwaitUploaded(ctx, address))
	return address
}

// settlesOn repeats a question until it gets the wanted answer, since a young network drops circuits.
func settlesOn[T comparable](t *testing.T, want T, ask func() (T, error)) {
	t.Helper()
	tortest.Eventually(t, func() error {
		got, err := ask()
		must(t, err)
		if got != want {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

func TestPublishingFetchingAndProbing(t *testing.T) {
	const patience = 15 * time.Second
	network := tortest.SharedNetwork(t)
	socks := func(flags string) string {
		return "SocksPort unix:" + tortest.Dir(t) + "/socks RelaxDirModeCheck" + flags + "\n"
	}
	ownSocks := socks("")
	tor, own := joinNetwork(t, network, ownSocks)
	_, extended := joinNetwork(t, network, socks(" ExtendedErrors"))

	publicDir, privateDir := tor.DataDir+"/public", tor.DataDir+"/private"
	admitOneClient(t, privateDir)
	ports := fmt.Sprintf("HiddenServicePort 80 %d\nHiddenServicePort 81 unix:%s/gone\nHiddenServicePort 82 1\n", network.Serve(t, "page"), tor.Dir)
	writeTorrc(t, tor, ownSocks+"HiddenServiceDir "+publicDir+"\n"+ports+"HiddenServiceDir "+privateDir+"\n"+ports)
	w := watch(t, own)
	must(t, reload(t, own))
	public, private := awaitPublished(t, w, publicDir), awaitPublished(t, w, privateDir)
	if built, err := own.DescriptorBuilt(t.Context(), public); !built {
		t.Errorf("a published service has no descriptor: %v", err)
	}

	for name, test := range map[string]struct {
		address onion.Address
		want    FetchResult
	}{"public": {public, FetchReceived}, "private": {private, FetchReceived}, "unpublished": {newAddress(), FetchNotFound}} {
		t.Run("fetch "+name, func(t *testing.T) {
			settlesOn(t, test.want, func() (FetchResult, error) { return own.Fetch(t.Context(), test.address, patience) })
		})
	}
	for name, test := range map[string]struct {
		address onion.Address
		port    uint16
		want    Reach
	}{
		"live":           {public, 80, Reachable},
		"missing socket": {public, 81, BackendDown},
		"refused":        {public, 82, BackendDown},
		"unmapped":       {public, 83, PortNotMapped},
		"unpublished":    {newAddress(), 80, Unpublished},
		"private":        {private, 80, NeedsClientKey},
	} {
		for via, c := range map[string]*Conn{"own Tor": own, "ExtendedErrors": extended} {
			t.Run("probe "+name+" by "+via, func(t *testing.T) {
				settlesOn(t, test.want, func() (Reach, error) { return c.Probe(t.Context(), test.address, test.port, patience) })
			})
		}
	}

	t.Run("a descriptor that outlives its service is no dead backend", func(t *testing.T) {
		writeTorrc(t, tor, ownSocks)
		must(t, reload(t, own))
		settlesOn(t, false, func() (bool, error) { return own.DescriptorBuilt(t.Context(), public) })
		if got, err := own.Probe(t.Context(), public, 80, 3*time.Second); got != NoAnswer && got != Unpublished || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
