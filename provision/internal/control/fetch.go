package control

import (
	"context"
	"errors"
	"time"

	"github.com/onionctl/onionctl/onion"
)

// FetchResult is what the directories said of a descriptor.
type FetchResult int

const (
	// FetchUnknown says nothing of the service: no answer came in time, or Tor
	// would not ask, as it won't ask a directory twice in 15 minutes.
	FetchUnknown FetchResult = iota
	// FetchReceived means that a directory has a descriptor. One lingers for
	// hours after its service has gone.
	FetchReceived
	// FetchNotFound means that the directories that were asked have none.
	FetchNotFound
)

// nextDirectoryPause is the silence after which Tor is taken to have run out of
// directories. It turns to the next one at once, but has no event for giving up.
const nextDirectoryPause = time.Second

// Fetch asks the directories for the descriptor of address, and waits for as
// long as patience. Its errors are those of the control port alone.
func (c *Conn) Fetch(ctx context.Context, address onion.Address, patience time.Duration) (FetchResult, error) {
	w, err := c.Watch(ctx)
	if err != nil {
		return FetchUnknown, err
	}
	defer w.Close()
	if _, err := c.request(ctx, "HSFETCH", address.ID()); err != nil {
		return FetchUnknown, err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, patience, errImpatient)
	defer cancel()
	result, err := w.awaitFetch(waiting, address)
	if err != nil && !errors.Is(err, errImpatient) {
		return FetchUnknown, c.target.errorf("fetching %v: %w", address, err)
	}
	return result, nil
}

// awaitFetch follows Tor from one directory to the next. One that lacks the
// descriptor proves little, as a service may not have reached them all.
func (w *Watcher) awaitFetch(ctx context.Context, address onion.Address) (FetchResult, error) {
	for {
		var d descriptorEvents
		err := w.await(ctx, func() bool {
			d = w.descriptors[address]
			return d.received > 0 || d.notFound+d.failed >= max(1, d.requested)
		})
		if err != nil {
			return FetchUnknown, err
		}
		if d.received > 0 {
			return FetchReceived, nil
		}
		pause, cancel := context.WithTimeoutCause(ctx, nextDirectoryPause, errImpatient)
		err = w.await(pause, func() bool { return w.descriptors[address] != d })
		cancel()
		switch {
		case errors.Is(err, errImpatient) && d.notFound > 0:
			return FetchNotFound, nil
		case err != nil:
			return FetchUnknown, err
		}
	}
}

// errImpatient tells the end of a wait that the caller allowed from the end of the caller's context.
var errImpatient = errors.New("the time allowed has passed")
