package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const (
	reportInterval = 100 * time.Millisecond
	// A broken network never ends the input, so the lack of pings has to.
	hostSilence   = 2 * time.Minute
	staleInterval = time.Second
	outboxSize    = 4096
	// A batch spends at most half of the leases, so this covers a round trip of six batches.
	pointsPerLease = 4
	extraPoints    = 32
)

// liveLedger is a worker's view of a search that a host runs.
type liveLedger struct {
	set    atomic.Pointer[pattern.Set]
	outbox chan message
	done   <-chan struct{}
	stock  *stock

	mutex      sync.Mutex
	keys       uint64 // not yet reported
	lastReport time.Time
}

func serveLive(ctx context.Context, box *inbox, set *pattern.Set, out io.Writer, crew Crew, silence time.Duration) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l := &liveLedger{outbox: make(chan message, outboxSize), done: ctx.Done(), stock: newStock(ctx)}
	l.set.Store(set)
	l.post(message{Type: typeHello, Engine: crew.Name, Want: pointsPerLease*crew.Leases + extraPoints})
	go func() { stop(l.write(out)) }()
	go func() { stop(l.listen(box, silence)) }()

	for ctx.Err() == nil {
		if err := l.search(ctx, crew); err != nil {
			return err
		}
	}
	// A host that is stopped may leave half a message.
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
}

// search runs the crew until some of its leases are in vain. An engine gives a lease back only at a
// hit or when it stops, so that is how they are taken from it.
func (l *liveLedger) search(ctx context.Context, crew Crew) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ctx.Err() == nil {
			if time.Sleep(staleInterval); l.stock.hasStaleLeases() {
				stop()
			}
		}
	}()
	return crew.Run(ctx, l)
}

func (l *liveLedger) post(m message) {
	select {
	case l.outbox <- m:
	case <-l.done:
	}
}

func (l *liveLedger) write(out io.Writer) error {
	buffered := bufio.NewWriter(out)
	for {
		select {
		case m := <-l.outbox:
			err := m.send(buffered)
			if err == nil && len(l.outbox) == 0 {
				err = buffered.Flush()
			}
			if err != nil {
				return fmt.Errorf("writing to the host: %w", err)
			}
		case <-l.done:
			return nil
		}
	}
}

func (l *liveLedger) listen(box *inbox, silence time.Duration) error {
	for {
		select {
		case m := <-box.messages:
			if err := l.receive(m); err != nil {
				return err
			}
		case err := <-box.ended:
			return err
		case <-time.After(silence):
			return fmt.Errorf("the host has been silent for %s", silence)
		case <-l.done:
			return nil
		}
	}
}

func (l *liveLedger) receive(m message) error {
	switch m.Type {
	case typePing:
	case typeJob:
		set, err := pattern.Compile(m.Patterns...)
		if err != nil {
			return err
		}
		l.set.Store(set)
	case typePoints:
		return l.stock.add(m.Points)
	default:
		return fmt.Errorf("the host sent a message of type %.40q out of turn", m.Type)
	}
	return nil
}

func (l *liveLedger) Patterns() *pattern.Set { return l.set.Load() }

func (l *liveLedger) Lease() walk.Base {
	return l.stock.lease(func(point Point, offset *big.Int) {
		l.post(message{Type: typeHit, Point: point, Offset: offset.String()})
	})
}

// Count reports as a batch ends and not on a timer: the host's clock then matches the count, and
// an engine that hangs falls silent.
func (l *liveLedger) Count(keys uint64) {
	l.mutex.Lock()
	l.keys += keys
	keys = l.keys
	due := keys > 0 && time.Since(l.lastReport) >= reportInterval
	if due {
		l.keys, l.lastReport = 0, time.Now()
	}
	l.mutex.Unlock()
	if due {
		l.post(message{Type: typeProgress, Keys: keys})
	}
}
