package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"syscall"
	"time"
)

// DefaultTimeout is how long Tor may take to accept a connection or to answer a command.
const DefaultTimeout = 10 * time.Second

const redialPause = 50 * time.Millisecond

// Target says how to reach a control port.
type Target struct {
	// Address is "unix:/path" or "host:port".
	Address string
	// Password is used if Tor offers no cookie that we can read.
	Password string
	// Timeout replaces DefaultTimeout.
	Timeout time.Duration
}

// Format prints the address alone, for every verb, so that no message holds the password.
func (t Target) Format(f fmt.State, _ rune) { fmt.Fprint(f, t.Address) }

func (t Target) errorf(format string, args ...any) error {
	return fmt.Errorf("control port %s: %w", t.Address, fmt.Errorf(format, args...))
}

func (t Target) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(t.Timeout, DefaultTimeout)
	return context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("%w within %v; check that Tor is not frozen and that this is its port", ErrTimeout, limit))
}

// Dial connects and authenticates, once.
func Dial(ctx context.Context, target Target) (*Conn, error) {
	socket, err := target.connect(ctx, target.Address)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, fs.ErrNotExist):
		return nil, target.errorf("%w; check that Tor is running", ErrNotListening)
	case errors.Is(err, fs.ErrPermission):
		return nil, target.errorf("%w; run as root or as a member of Tor's group", fs.ErrPermission)
	case err != nil:
		return nil, target.errorf("%w", err)
	}
	c := newConn(target, socket)
	if err := c.authenticate(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// DialStarting is Dial for a Tor that may still be starting: it tries again,
// for as long as patience, while nothing listens or the peer hangs up.
func DialStarting(ctx context.Context, target Target, patience time.Duration) (*Conn, error) {
	for deadline := time.Now().Add(patience); ; {
		c, err := Dial(ctx, target)
		// Tor opens its port before it writes its cookie.
		if !errors.Is(err, ErrNotListening) && !errors.Is(err, ErrClosed) && !errors.Is(err, fs.ErrNotExist) {
			return c, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("after %v: %w", patience, err)
		}
		if cause := sleep(ctx, redialPause); cause != nil {
			return nil, fmt.Errorf("%w: %w", cause, err)
		}
	}
}

// sleep waits for d, or returns why ctx ended first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// connect opens "unix:/path" or "host:port" within the target's timeout.
func (t Target) connect(ctx context.Context, address string) (net.Conn, error) {
	network := "tcp"
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", path
	}
	ctx, cancel := t.withTimeout(ctx)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return socket, err
}
