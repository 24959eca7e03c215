package remote

import (
	"bufio"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const (
	reportInterval = 100 * time.Millisecond
	// A broken network never ends the input, so the lack of pings has to.
	hostSilence = 2 * time.Minute
	outboxSize  = 4096
	// A batch spends at most half of the leases, so this covers a round trip of six batches.
	pointsPerLease = 4
	extraPoints    = 32
)

// liveLedger is a worker's view of a search that a host runs.
type liveLedger struct {
	set    atomic.Pointer[pattern.Set]
	outbox chan message
	done   <-chan struct{}

	mutex      sync.Mutex
	stocked    *sync.Cond
	unspent    list.List // of *origin; the unused ones first, then the least recently leased
	keys       uint64    // not yet reported
	lastReport time.Time
}

func serveLive(ctx context.Context, box *inbox, set *pattern.Set, out io.Writer, crew Crew, silence time.Duration) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l := &liveLedger{outbox: make(chan message, outboxSize), done: ctx.Done()}
	l.stocked = sync.NewCond(&l.mutex)
	l.set.Store(set)
	context.AfterFunc(ctx, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.stocked.Broadcast()
	})
	l.post(message{Type: typeHello, Engine: crew.Name, Want: pointsPerLease*crew.Leases + extraPoints})
	go func() { stop(l.write(out)) }()
	go func() { stop(l.listen(box, silence)) }()

	if err := crew.Run(ctx, l); err != nil {
		return err
	}
	// A host that is stopped may leave half a message.
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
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
		// All are checked first, or waiting engines would crowd onto the first.
		origins := make([]*origin, len(m.Points))
		for i, point := range m.Points {
			var err error
			if origins[i], err = newOrigin(point); err != nil {
				return err
			}
		}
		l.stock(origins)
	default:
		return fmt.Errorf("the host sent a message of type %.40q out of turn", m.Type)
	}
	return nil
}

func (l *liveLedger) stock(origins []*origin) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, o := range origins {
		l.unspent.PushFront(o)
	}
	l.stocked.Broadcast()
}

func (l *liveLedger) Patterns() *pattern.Set { return l.set.Load() }

// Lease prefers an unused point, since only the first hit on a point becomes a key. It waits only
// when every point is spent.
func (l *liveLedger) Lease() walk.Base {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for l.unspent.Len() == 0 {
		select {
		case <-l.done: // the engines will not walk it
			return lease{edwards25519.NewGeneratorPoint(), new(big.Int), func(*big.Int) error { return nil }}
		default:
			l.stocked.Wait()
		}
	}
	element := l.unspent.Front()
	l.unspent.MoveToBack(element)
	o := element.Value.(*origin)
	return o.lease(func(offset *big.Int) error {
		l.mutex.Lock()
		l.unspent.Remove(element) // does nothing a second time
		l.mutex.Unlock()
		l.post(message{Type: typeHit, Point: o.encoded, Offset: offset.String()})
		return nil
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
