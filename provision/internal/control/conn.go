// Package control speaks to Tor's control port, through bine.
//
// No call waits for ever: each request has a deadline, replies have a size
// limit, and a connection that has failed once answers nothing more, since its
// next reply could belong to an earlier command.
package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"syscall"
	"unicode"

	bine "github.com/cretz/bine/control"
)

// The ways in which a connection fails, for errors.Is.
var (
	// ErrNotListening means that no one accepts connections: Tor is stopped, or still starting.
	ErrNotListening = errors.New("nothing listens there")
	// ErrClosed means that Tor hung up. After a reload, it has probably exited.
	ErrClosed = errors.New("the connection was closed by Tor")
	// ErrTimeout means that Tor is frozen, or that the peer is no control port.
	ErrTimeout = errors.New("no answer")
	// ErrAuth means that Tor answers but does not let us in.
	ErrAuth = errors.New("cannot authenticate")
)

// maxReply is far above Tor's longest answer here: 10,000 services take about 1 MiB.
const maxReply = 16 << 20

var errFlood = fmt.Errorf("a reply is longer than %d MiB; check that this is Tor's control port", maxReply>>20)

// Conn is an authenticated connection. Its methods may be called concurrently.
type Conn struct {
	target Target
	socket net.Conn
	input  *meteredConn
	tor    *bine.Conn

	mu     sync.Mutex // bine deadlocks under concurrent requests
	broken error
}

func newConn(target Target, socket net.Conn) *Conn {
	input := &meteredConn{Conn: socket}
	return &Conn{target: target, socket: socket, input: input, tor: bine.NewConn(textproto.NewConn(input))}
}

// Close hangs up at once. Bine's Close would wait for a frozen Tor to answer QUIT.
func (c *Conn) Close() error {
	if err := c.socket.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// request sends one command. Tor's refusal is a *textproto.Error and leaves the connection usable.
func (c *Conn) request(ctx context.Context, words ...string) (reply *bine.Response, err error) {
	command := strings.Join(words, " ")
	if strings.ContainsFunc(command, unicode.IsControl) {
		return nil, fmt.Errorf("the control command %q holds a control character", command)
	}
	err = c.exchange(ctx, command, func() error {
		reply, err = c.tor.SendRequest("%s", command)
		return err
	})
	return reply, err
}

// exchange runs talk under the deadline and the size limit.
func (c *Conn) exchange(ctx context.Context, what string, talk func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken != nil {
		return c.broken
	}
	if ctx.Err() != nil {
		return c.target.errorf("%s: %w", what, context.Cause(ctx))
	}
	ctx, cancel := c.target.withTimeout(ctx)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	c.input.left = maxReply
	err := talk()
	refusal, refused := errors.AsType[*textproto.Error](err)
	switch {
	case !stop():
		err = context.Cause(ctx)
	case c.input.err != nil:
		// This outranks a reply: bine takes a line that was cut off for a whole one.
		err = c.input.err
	case err == nil:
		return nil
	case refused:
		refusal.Msg = printable(refusal.Msg)
		return c.target.errorf("%s: %w", what, err)
	}
	_ = c.Close()
	c.broken = c.target.errorf("%s: %w", what, explain(err))
	return c.broken
}

// explain gives the many forms of a hang-up one name, and makes bine's quotations of the peer fit to show.
func explain(err error) error {
	if garbled, ok := errors.AsType[textproto.ProtocolError](err); ok {
		return textproto.ProtocolError(printable(string(garbled)))
	}
	for _, hangUp := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, hangUp) {
			return ErrClosed
		}
	}
	return err
}

// meteredConn bounds what one reply may take, and keeps the first read error.
type meteredConn struct {
	net.Conn
	left int
	err  error
}

func (m *meteredConn) Read(p []byte) (n int, err error) {
	if m.err == nil && m.left <= 0 {
		m.err = errFlood
	}
	if m.err == nil {
		n, m.err = m.Conn.Read(p)
		m.left -= n
	}
	return n, m.err
}
