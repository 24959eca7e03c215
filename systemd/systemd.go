// Package systemd reads and controls service units over D-Bus, and reports to the unit that runs
// this process.
package systemd

import (
	"context"
	"fmt"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/coreos/go-systemd/v22/dbus"
	"github.com/coreos/go-systemd/v22/util"
)

const (
	callTimeout = 25 * time.Second
	// Debian gives Tor one minute to stop and five to start.
	jobTimeout = 7 * time.Minute
)

// Booted reports whether systemd is this host's service manager.
func Booted() bool { return util.IsRunningSystemd() }

// NotifyStatus sets the line that "systemctl status" shows. Outside a unit it does nothing.
func NotifyStatus(line string) {
	_, _ = daemon.SdNotify(false, "STATUS="+line) // a lost status line is no reason to stop
}

// Conn is a connection to the system's service manager.
type Conn struct{ bus *dbus.Conn }

// Connect dials the system bus, or as root systemd's own socket.
func Connect() (*Conn, error) {
	// The connection would end with its context, and the results of pending jobs with it.
	bus, err := dbus.NewWithContext(context.Background())
	if err != nil {
		return nil, fmt.Errorf("connecting to systemd: %w", err)
	}
	return &Conn{bus}, nil
}

// Close ends the connection.
func (c *Conn) Close() { c.bus.Close() }

// Reload runs a unit's reload job. Success says only that the job ran, not that the service lives.
func (c *Conn) Reload(ctx context.Context, unit string) error {
	return runJob(ctx, "reload", unit, c.bus.ReloadUnitContext)
}

// Restart starts a unit, after stopping it if it runs, even one that has used up its starts.
func (c *Conn) Restart(ctx context.Context, unit string) error {
	resetting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = c.bus.ResetFailedUnitContext(resetting, unit) // fails for a unit that is not in memory, which has no failures
	return runJob(ctx, "restart", unit, c.bus.RestartUnitContext)
}

type jobStarter func(ctx context.Context, unit, mode string, result chan<- string) (int, error)

func runJob(ctx context.Context, verb, unit string, start jobStarter) error {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	result := make(chan string, 1) // an unread result would block every later job
	if _, err := start(ctx, unit, "replace", result); err != nil {
		return fmt.Errorf("%s %s: %w", verb, unit, err)
	}
	select {
	case outcome := <-result:
		if outcome != "done" {
			return fmt.Errorf("%s %s: the job ended as %q", verb, unit, outcome)
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s %s: %w", verb, unit, context.Cause(ctx))
	}
}
