package control

import (
	"context"
	"slices"
	"strings"
	"sync"

	bine "github.com/cretz/bine/control"

	"github.com/onionctl/onionctl/onion"
)

// Limits on what a watcher keeps, however much Tor sends.
const (
	maxLogLines  = 50
	maxAddresses = 100_000
)

// Watcher records Tor's events from the moment it is made, so make it before
// the reload whose outcome matters. It reads all the time, on a connection of
// its own, and never makes Tor wait.
type Watcher struct {
	conn *Conn
	done chan struct{}

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced at each event
	descriptors map[onion.Address]descriptorEvents
	log         []string
	reloads     int // seen and not yet awaited
	err         error
}

// descriptorEvents counts the HS_DESC events of one address.
type descriptorEvents struct {
	// As a service: accepted by a directory.
	uploaded int
	// As a client: asked of a directory, and answered in each way.
	requested, received, notFound int
	// failed counts the other failures of both roles.
	failed int
}

// Watch opens a second connection and subscribes it to descriptors, warnings
// and signals. The watcher outlives ctx and c; Close it.
func (c *Conn) Watch(ctx context.Context) (*Watcher, error) {
	conn, err := Dial(ctx, c.target)
	if err != nil {
		return nil, err
	}
	if _, err := conn.request(ctx, "SETEVENTS", "HS_DESC", "SIGNAL", "WARN", "ERR"); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return newWatcher(conn), nil
}

func newWatcher(conn *Conn) *Watcher {
	w := &Watcher{conn: conn, done: make(chan struct{}), changed: make(chan struct{}), descriptors: map[onion.Address]descriptorEvents{}}
	go w.run()
	return w
}

// Close stops the watcher. What it has recorded stays readable.
func (w *Watcher) Close() error {
	err := w.conn.Close()
	<-w.done
	return err
}

func (w *Watcher) run() {
	defer close(w.done)
	for ended := false; !ended; {
		w.conn.input.left = maxReply
		event, err := w.conn.tor.ReadResponse()
		if w.conn.input.err != nil {
			err = w.conn.input.err
		}
		w.mu.Lock()
		if ended = err != nil; ended {
			_ = w.conn.Close()
			w.err = explain(err)
		} else if event.IsAsync() {
			w.record(event.DataWithReply()[0])
		}
		close(w.changed)
		w.changed = make(chan struct{})
		w.mu.Unlock()
	}
}

func (w *Watcher) record(event string) {
	kind, text := event, ""
	// A log message of several lines follows its kind after a line break.
	if i := strings.IndexAny(event, " \r"); i >= 0 {
		kind, text = event[:i], strings.TrimSpace(event[i:])
	}
	switch kind {
	case "SIGNAL":
		if text == "RELOAD" {
			w.reloads++
		}
	case "WARN", "ERR":
		w.log = append(w.log[max(0, len(w.log)+1-maxLogLines):], printable(text))
	case "HS_DESC":
		w.count(bine.ParseHSDescEvent(text))
	}
}

func (w *Watcher) count(event *bine.HSDescEvent) {
	address, err := onion.ParseAddress(event.Address)
	d, known := w.descriptors[address]
	if err != nil || !known && len(w.descriptors) >= maxAddresses {
		return
	}
	switch event.Action {
	case "UPLOADED":
		d.uploaded++
	case "REQUESTED":
		d.requested++
	case "RECEIVED":
		d.received++
	case "FAILED":
		if event.Reason == "NOT_FOUND" {
			d.notFound++
		} else {
			d.failed++
		}
	}
	w.descriptors[address] = d
}

// Uploaded reports whether a directory has accepted a descriptor for address so far.
func (w *Watcher) Uploaded(address onion.Address) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.descriptors[address].uploaded > 0
}

// Log returns Tor's latest warnings and errors, oldest first.
func (w *Watcher) Log() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.log)
}

// AwaitUploaded waits, for as long as ctx, until a directory has accepted a
// descriptor for address. A reload uploads only for new and changed services;
// use Fetch for the others.
func (w *Watcher) AwaitUploaded(ctx context.Context, address onion.Address) error {
	err := w.await(ctx, func() bool { return w.descriptors[address].uploaded > 0 })
	if err != nil {
		return w.conn.target.errorf("waiting for %v to be published: %w", address, err)
	}
	return nil
}

// await waits until done, which runs under the lock, is true.
func (w *Watcher) await(ctx context.Context, done func() bool) error {
	for {
		w.mu.Lock()
		finished, changed, err := done(), w.changed, w.err
		w.mu.Unlock()
		if finished {
			return nil
		}
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
