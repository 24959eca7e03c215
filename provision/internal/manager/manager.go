// Package manager starts and reloads Tor, in the way that its manager calls for, and judges the
// outcome by Tor's state, never by a reply.
package manager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/control"
	"github.com/onionctl/onionctl/provision/internal/host"
	"github.com/onionctl/onionctl/torconf"
)

const (
	// Tor's control port appears a moment after its unit has started.
	portPatience  = 10 * time.Second
	startPatience = time.Minute
)

// ErrCannotStart is why a Tor that onionctl does not run stays down.
var ErrCannotStart = errors.New("onionctl cannot start this Tor")

// ErrSilent means that Tor has started, but its control port has not.
var ErrSilent = errors.New("Tor runs, but does not answer")

// process tells one run of Tor from the next. The zero value is none, or none that the driver knows of.
type process struct{ pid, restarts int }

// driver is what differs between the managers.
type driver interface {
	process(ctx context.Context) (process, error)
	// signal asks the running Tor to reload; conn is nil if it has no control port yet.
	signal(ctx context.Context, conn *control.Conn) error
	// start starts Tor, after stopping it if it runs.
	start(ctx context.Context) error
	// log returns what Tor has logged since a moment.
	log(ctx context.Context, since time.Time) []string
	close()
}

// State is what a Tor is doing.
type State struct {
	Running bool
	// Answers means that the control port does, and that the fields below are known.
	Answers  bool
	Info     control.Info
	Services []torconf.Service
}

// Tor is a handle on one Tor, running or not.
type Tor struct {
	host   *host.Host
	driver driver

	// Conn is nil unless Tor answers.
	Conn *control.Conn
	// Watcher has Tor's events since the last Reload or Start.
	Watcher *control.Watcher
}

// New returns a handle. Close it.
func New(h *host.Host, log *slog.Logger) (*Tor, error) {
	tor := &Tor{host: h}
	var err error
	switch h.Manager {
	case config.Systemd:
		tor.driver, err = newUnitDriver(h.Unit.Name)
	case config.Control:
		tor.driver = portDriver{}
	case config.Private:
		tor.driver = &childDriver{host: h, logger: log}
	}
	return tor, err
}

// Close hangs up, and stops a Tor that onionctl runs itself.
func (t *Tor) Close() {
	t.hangUp()
	t.driver.close()
}

func (t *Tor) hangUp() {
	if t.Watcher != nil {
		_ = t.Watcher.Close() // nothing was written
	}
	if t.Conn != nil {
		_ = t.Conn.Close()
	}
	t.Conn, t.Watcher = nil, nil
}

// Observe connects, if Tor runs, and asks for its state. With portDue, a running Tor gets some time
// to open its control port.
func (t *Tor) Observe(ctx context.Context, portDue bool) (State, error) {
	if t.Conn != nil {
		_ = t.Conn.Close() // it may be to a Tor that has gone
		t.Conn = nil
	}
	running, err := t.driver.process(ctx)
	if err != nil {
		return State{}, err
	}
	var patience time.Duration
	if running.pid != 0 && portDue {
		patience = t.patienceForPort()
	}
	if t.Conn, err = t.dial(ctx, patience); errors.Is(err, control.ErrNotListening) {
		return State{Running: running.pid != 0}, nil
	} else if err != nil {
		return State{Running: running.pid != 0}, err
	}
	if t.host.Manager == config.Systemd && running.pid == 0 {
		return State{}, fmt.Errorf("%s is not running, yet a Tor answers on %s; stop that one, or manage it with 'manager: control'",
			t.host.Unit.Name, t.host.Control)
	}
	return t.State(ctx)
}

// patienceForPort is none for a port that only a reload opens, provided that systemd holds a reload
// back until Tor is ready: an earlier signal would kill it.
func (t *Tor) patienceForPort() time.Duration {
	if t.host.PortAwaitsReload && t.host.Unit.Notifies {
		return 0
	}
	return portPatience
}

func (t *Tor) dial(ctx context.Context, patience time.Duration) (*control.Conn, error) {
	if patience == 0 {
		return control.Dial(ctx, t.host.Control)
	}
	return control.DialStarting(ctx, t.host.Control, patience)
}

// State asks a Tor that answers for its state.
func (t *Tor) State(ctx context.Context) (state State, err error) {
	if state.Info, err = t.Conn.Info(ctx); err == nil {
		state.Services, err = t.Conn.Services(ctx)
	}
	state.Running, state.Answers = true, err == nil
	return state, err
}

// Reload has a running Tor read its files again. It fails if Tor exits, even if it is back at once.
func (t *Tor) Reload(ctx context.Context) error {
	began := time.Now()
	before, err := t.driver.process(ctx)
	if err != nil {
		return err
	}
	if t.Conn == nil {
		return t.explain(ctx, began, t.reloadBlind(ctx, before))
	}
	if err := t.watch(ctx); err != nil {
		return err
	}
	signalErr := t.driver.signal(ctx, t.Conn)
	// A Tor that dies of the reload makes the signal look failed, and says more about why.
	if err := t.Watcher.AwaitReload(ctx); err != nil && len(t.Watcher.Log()) > 0 {
		return err
	} else if err != nil || signalErr != nil {
		return t.explain(ctx, began, errors.Join(signalErr, err))
	}
	return t.checkSame(ctx, before)
}

// reloadBlind reloads a Tor that gets its control port by this very reload.
func (t *Tor) reloadBlind(ctx context.Context, before process) error {
	if err := t.driver.signal(ctx, nil); err != nil {
		return err
	}
	err := t.connect(ctx, before, portPatience)
	if changed := t.checkSame(ctx, before); changed != nil {
		return changed
	}
	return err
}

func (t *Tor) checkSame(ctx context.Context, before process) error {
	now, err := t.driver.process(ctx)
	if err == nil && now != before {
		return errExited
	}
	return err
}

var errExited = errors.New("Tor exited")

// Start starts Tor, after stopping it if it runs.
func (t *Tor) Start(ctx context.Context) error { return t.start(ctx, true) }

// StartWithoutPort is Start for a configuration that opens no control port.
func (t *Tor) StartWithoutPort(ctx context.Context) error { return t.start(ctx, false) }

func (t *Tor) start(ctx context.Context, portDue bool) error {
	began := time.Now()
	t.hangUp()
	err := t.driver.start(ctx)
	var started process
	if err == nil {
		started, err = t.driver.process(ctx)
	}
	if err == nil && started.pid == 0 {
		err = errExited
	}
	if err == nil && portDue {
		err = t.awaitPort(ctx, started)
	}
	return t.explain(ctx, began, err)
}

func (t *Tor) awaitPort(ctx context.Context, run process) error {
	if t.host.PortAwaitsReload {
		if err := t.connect(ctx, run, t.patienceForPort()); !errors.Is(err, ErrSilent) {
			return err
		}
		if err := t.driver.signal(ctx, nil); err != nil {
			return err
		}
	}
	return t.connect(ctx, run, startPatience)
}

// connect waits for the control port of one run of Tor, and subscribes to its events.
func (t *Tor) connect(ctx context.Context, run process, patience time.Duration) (err error) {
	const slice = 250 * time.Millisecond
	for giveUp := time.Now().Add(patience); ; {
		if t.Conn, err = t.dial(ctx, slice); err == nil {
			return t.watch(ctx)
		}
		if err := t.checkSame(ctx, run); err != nil {
			return err
		}
		if ctx.Err() != nil || time.Now().After(giveUp) {
			return fmt.Errorf("%w within %v: %w", ErrSilent, patience, err)
		}
		time.Sleep(slice)
	}
}

func (t *Tor) watch(ctx context.Context) (err error) {
	if t.Watcher != nil {
		_ = t.Watcher.Close() // nothing was written
	}
	t.Watcher, err = t.Conn.Watch(ctx)
	return err
}

// explain adds Tor's own reasons to an error.
func (t *Tor) explain(ctx context.Context, since time.Time, err error) error {
	if err == nil {
		return nil
	}
	if reasons := host.Complaints(t.driver.log(ctx, since)); reasons != "" {
		return fmt.Errorf("%w; Tor said:%s", err, reasons)
	}
	return err
}
