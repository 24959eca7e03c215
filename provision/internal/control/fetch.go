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
	err = w.await(waiting, func() bool {
		d := w.descriptors[address]
		return d.Received+d.NotFound+d.Failed > 0
	})
	switch d := w.Descriptor(address); {
	case d.Received > 0:
		return FetchReceived, nil
	case d.NotFound > 0:
		return FetchNotFound, nil
	case err != nil && !errors.Is(err, errImpatient):
		return FetchUnknown, c.target.errorf("fetching %v: %w", address, err)
	}
	return FetchUnknown, nil
}

// errImpatient tells the end of a wait that the caller allowed from the end of the caller's context.
var errImpatient = errors.New("the time allowed has passed")
