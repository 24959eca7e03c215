//go:build linux

package tortest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// The smallest network that carries an onion service has four relays; a fifth gives paths some slack.
const (
	authorityCount = 3
	relayCount     = 5 // with the authorities
)

// Network is a private Tor network in a namespace of its own.
type Network struct {
	*Namespace
	// Torrc holds the lines with which a Tor inside the namespace joins the network.
	Torrc string

	client *Client
}

var sharedNetwork = sync.OnceValues(startNetwork)

// SharedNetwork returns the network of this test binary. The first call starts it, in about a minute.
func SharedNetwork(t testing.TB) *Network {
	t.Helper()
	RequireRoot(t)
	network, err := sharedNetwork()
	check(t, err)
	return network
}

func startNetwork() (*Network, error) {
	ns, err := newNamespace()
	if err != nil {
		return nil, err
	}
	network := &Network{Namespace: ns}
	relays := make([]*Tor, relayCount)
	joining := lines("TestingTorNetwork 1")
	for i := range relays {
		if relays[i], err = newTor(TorOptions{Network: network}); err != nil {
			return nil, err
		}
		if i < authorityCount {
			line, err := network.makeAuthority(relays[i], i)
			if err != nil {
				return nil, err
			}
			joining += lines(line)
		}
	}
	network.Torrc = joining
	for i, relay := range relays {
		if err := os.WriteFile(relay.Torrc, []byte(joining+relayTorrc(i)), 0o644); err != nil {
			return nil, err
		}
		if err := relay.launch(); err != nil {
			return nil, err
		}
	}
	// A Tor that starts before the consensus is complete backs off, and is slower for it.
	if err := retry(func() error { return listsEveryRelay(relays[0]) }); err != nil {
		return nil, err
	}
	network.client, err = network.startClient(nil)
	return network, err
}

// Fixed ports lie below the range from which the kernel picks free ones.
func orPort(relay int) int  { return 15000 + relay }
func dirPort(relay int) int { return 17000 + relay }

func relayTorrc(i int) string {
	torrc := lines(fmt.Sprint("Nickname relay", i), "Address 127.0.0.1", fmt.Sprint("ORPort 127.0.0.1:", orPort(i)),
		"AssumeReachable 1", "ExitRelay 0", "ContactInfo none", "NumCPUs 1")
	if i >= authorityCount {
		return torrc
	}
	return torrc + lines(fmt.Sprint("DirPort 127.0.0.1:", dirPort(i)),
		"AuthoritativeDirectory 1", "V3AuthoritativeDirectory 1",
		"TestingV3AuthInitialVotingInterval 20", "V3AuthVotingInterval 20",
		"TestingV3AuthInitialVoteDelay 4", "V3AuthVoteDelay 4",
		"TestingV3AuthInitialDistDelay 4", "V3AuthDistDelay 4",
		"TestingDirAuthVoteGuard *", "TestingDirAuthVoteHSDir *")
}

var certificateFingerprint = regexp.MustCompile(`(?m)^fingerprint (\w+)$`)

// makeAuthority makes the keys of an authority, and returns the torrc line that names it.
func (n *Network) makeAuthority(tor *Tor, i int) (string, error) {
	keys, address := filepath.Join(tor.DataDir, "keys"), fmt.Sprint("127.0.0.1:", dirPort(i))
	if err := os.Mkdir(keys, 0o700); err != nil {
		return "", err
	}
	gencert := n.Command("tor-gencert", "--create-identity-key", "-a", address, "--passphrase-fd", "0")
	gencert.Dir, gencert.Stdin = keys, strings.NewReader("\n")
	if _, err := output(gencert); err != nil {
		return "", err
	}
	certificate, err := os.ReadFile(filepath.Join(keys, "authority_certificate"))
	if err != nil {
		return "", err
	}
	if _, err := output(tor.command("--list-fingerprint", "--ORPort", fmt.Sprint("127.0.0.1:", orPort(i)))); err != nil {
		return "", err
	}
	nicknameAndFingerprint, err := os.ReadFile(filepath.Join(tor.DataDir, "fingerprint"))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("DirAuthority relay%d orport=%d no-v2 v3ident=%s %s %s", i, orPort(i),
		certificateFingerprint.FindSubmatch(certificate)[1], address, strings.Fields(string(nicknameAndFingerprint))[1]), nil
}

func listsEveryRelay(authority *Tor) error {
	consensus, err := os.ReadFile(filepath.Join(authority.DataDir, "cached-microdesc-consensus"))
	if err != nil {
		return fmt.Errorf("%w\n%s", err, authority.Log())
	}
	if listed := strings.Count(string(consensus), "\nr "); listed < relayCount {
		return fmt.Errorf("the consensus lists %d of %d relays\n%s", listed, relayCount, authority.Log())
	}
	return nil
}
