package control

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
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
//
// Unless that SocksPort has the flag ExtendedErrors, Tor answers for a private
// service as for a dead backend, so do not probe one.
func (c *Conn) Probe(ctx context.Context, address onion.Address, port uint16, patience time.Duration) (Reach, error) {
	socket, err := c.dialSocks(ctx)
	if err != nil {
		return NoAnswer, err
	}
	defer socket.Close()
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(waiting, func() { _ = socket.Close() })()
	status, err := socksConnect(socket, address.String(), port)
	switch {
	case err == nil:
		return c.interpret(ctx, address, status)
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

// The SOCKS replies that say something of a service. Those from 0xf0 need ExtendedErrors.
const (
	socksSucceeded       = 0x00
	socksGeneralFailure  = 0x01
	socksHostUnreachable = 0x04
	socksRefused         = 0x05
	socksNoDescriptor    = 0xf0
	socksKeyMissing      = 0xf4
	socksKeyWrong        = 0xf5
)

func (c *Conn) interpret(ctx context.Context, address onion.Address, status byte) (Reach, error) {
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
		// Tor says the same of a backend that it may not open and of a
		// descriptor that it cannot find. Its cache tells which it was.
		descriptor, err := c.getInfo(ctx, "hs/client/desc/id/"+address.ID())
		switch {
		case err != nil:
			return NoAnswer, err
		case descriptor != "":
			return BackendDown, nil
		case status == socksHostUnreachable:
			return Unpublished, nil
		}
	}
	return NoAnswer, nil
}

// socksConnect returns the status of a SOCKS5 CONNECT, which x/net/proxy gives only as prose.
func socksConnect(socket io.ReadWriter, host string, port uint16) (byte, error) {
	const version, userPassword, loginVersion, connect, domainName = 5, 2, 1, 1, 3
	// A new user name makes Tor build a new circuit, so no old one hides a fault.
	user := rand.Text()
	login := append(append([]byte{loginVersion, byte(len(user))}, user...), 1, '-')
	request := binary.BigEndian.AppendUint16(append([]byte{version, connect, 0, domainName, byte(len(host))}, host...), port)
	var reply [2]byte
	for _, step := range []struct{ send, expect []byte }{
		{[]byte{version, 1, userPassword}, []byte{version, userPassword}},
		{login, []byte{loginVersion, 0}},
		{request, []byte{version}},
	} {
		if _, err := socket.Write(step.send); err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(socket, reply[:]); err != nil {
			return 0, err
		}
		if string(reply[:len(step.expect)]) != string(step.expect) {
			return 0, fmt.Errorf("the reply %x is not that of Tor's SOCKS5", reply)
		}
	}
	return reply[1], nil
}
