package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/onionctl/onionctl/onion"
)

// Reach is the outcome of connecting to a service through Tor.
type Reach int

// The outcomes of Probe.
const (
	NoAnswer Reach = iota // time ran out, or Tor could not get through
	Reachable
	BackendDown
	PortNotMapped
	Unpublished
	NeedsClientKey
)

// String is a sentence for the operator.
func (r Reach) String() string {
	return [...]string{
		NoAnswer:       "the service did not answer through Tor",
		Reachable:      "connected through Tor",
		BackendDown:    "the service answers, but Tor cannot connect to its backend; check that it runs and that Tor may open it",
		PortNotMapped:  "the service answers, but not on this port",
		Unpublished:    "no directory has the service's descriptor",
		NeedsClientKey: "the service admits only clients with a key",
	}[r]
}

// ErrNoSocks means that Probe has no way into Tor.
var ErrNoSocks = errors.New("no SOCKS port is open; set a SocksPort in torrc and leave DisableNetwork off")

// Probe connects to a port of a service through this Tor's own SOCKS port,
// sends nothing, and waits for as long as patience.
func (c *Conn) Probe(ctx context.Context, address onion.Address, port uint16, patience time.Duration) (Reach, error) {
	socket, err := c.dialSocks(ctx)
	if err != nil {
		return NoAnswer, err
	}
	defer socket.Close()
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(waiting, func() { _ = socket.Close() })()
	// A new user name makes Tor build a new circuit, so no old one hides a fault.
	user := rand.Text()
	status, err := socksConnect(socket, user, address.String(), port)
	switch {
	case err == nil:
		return c.interpret(ctx, address, user, status)
	case waiting.Err() != nil:
		return NoAnswer, context.Cause(ctx)
	}
	return NoAnswer, fmt.Errorf("SOCKS port %v: %w", socket.RemoteAddr(), explain(err))
}

func (c *Conn) dialSocks(ctx context.Context) (net.Conn, error) {
	listeners, err := c.SocksListeners(ctx)
	if err != nil {
		return nil, err
	}
	err = ErrNoSocks
	for _, listener := range listeners {
		var socket net.Conn
		if socket, err = c.target.connect(ctx, listener); err == nil {
			return socket, nil
		}
	}
	return nil, fmt.Errorf("connecting to Tor's SOCKS port: %w", err)
}

func (c *Conn) interpret(ctx context.Context, address onion.Address, user string, status byte) (Reach, error) {
	switch status {
	case socksSucceeded:
		return Reachable, nil
	case socksRefused:
		return PortNotMapped, nil
	case socksNoDescriptor:
		return Unpublished, nil
	case socksKeyMissing, socksKeyWrong:
		return NeedsClientKey, nil
	case socksGeneralFailure, socksHostUnreachable:
		return c.diagnose(ctx, address, user, status)
	}
	return NoAnswer, nil
}

// diagnose asks Tor how far it got. Without ExtendedErrors, one status stands
// for a dead backend and for a missing key, and another for a backend that Tor
// may not open, for a missing descriptor and for a service that has gone.
func (c *Conn) diagnose(ctx context.Context, address onion.Address, user string, status byte) (Reach, error) {
	circuits, err := c.getInfo(ctx, "circuit-status")
	if err != nil {
		return NoAnswer, err
	}
	for circuit := range strings.Lines(circuits) {
		if strings.Contains(circuit, " HS_STATE=HSCR_JOINED") && strings.Contains(circuit, user) {
			return BackendDown, nil
		}
	}
	descriptor, err := c.getInfo(ctx, "hs/client/desc/id/"+address.ID())
	switch {
	case err != nil:
		return NoAnswer, err
	case descriptor == "" && status == socksHostUnreachable:
		return Unpublished, nil
	case descriptor != "" && status == socksGeneralFailure:
		return NeedsClientKey, nil
	}
	return NoAnswer, nil
}
