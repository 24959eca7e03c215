package search

import (
	"context"
	"fmt"
	"math/big"
	"sync"
	"time"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// maxWarmUp is how long those who already search wait for the rest before the clock starts.
const maxWarmUp = 15 * time.Second

// benchLedger counts every key and hit from the start of its clock, and stops the run at the first
// count past its duration.
type benchLedger struct {
	set      *pattern.Set
	duration time.Duration
	stop     func()

	mutex      sync.Mutex
	awaited    int // members that have neither counted nor ended
	firstCount time.Time
	began      time.Time
	lastCount  time.Time
	keys       uint64
	hits       int
}

var _ remote.SpareCounter = (*benchLedger)(nil)

// awaitAll holds the clock until each member has counted once or ended, so that neither a login
// nor the loading of a kernel is measured.
func (l *benchLedger) awaitAll(members []member) {
	l.awaited = len(members)
	for i, run := range members {
		arrive := sync.OnceFunc(func() {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.awaited--
		})
		members[i] = func(ctx context.Context, _ walk.Ledger) error {
			defer arrive()
			return run(ctx, awaitedLedger{l, arrive})
		}
	}
}

type awaitedLedger struct {
	*benchLedger
	arrive func()
}

func (l awaitedLedger) Count(keys uint64) {
	l.arrive()
	l.benchLedger.Count(keys)
}

func (l *benchLedger) Patterns() *pattern.Set { return l.set }
func (l *benchLedger) Lease() walk.Base       { return benchLease{l, walk.RandomPoint()} }
func (l *benchLedger) CountSpare()            { l.countHits(1) }

func (l *benchLedger) Count(keys uint64) {
	if keys == 0 {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now := time.Now()
	if l.firstCount.IsZero() {
		l.firstCount = now
	}
	if l.began.IsZero() {
		// These keys were tried before now, so they start the clock and do not count.
		if l.awaited == 0 || now.Sub(l.firstCount) > maxWarmUp {
			l.began = now
		}
		return
	}
	if l.keys, l.lastCount = l.keys+keys, now; now.Sub(l.began) >= l.duration {
		l.stop()
	}
}

func (l *benchLedger) countHits(hits int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.began.IsZero() {
		l.hits += hits
	}
}

type benchLease struct {
	ledger *benchLedger
	point  *edwards25519.Point
}

func (b benchLease) Point() *edwards25519.Point { return b.point }

// Settle need only compare one base's hits with each other: random bases never meet.
func (b benchLease) Settle(offsets ...*big.Int) error {
	distinct := map[[32]byte]bool{}
	for _, offset := range offsets {
		address, err := remote.CheckHit(b.point, offset, b.ledger.set)
		if err != nil {
			return err
		}
		if distinct[address] {
			return fmt.Errorf("reported offset %d twice", offset)
		}
		distinct[address] = true
	}
	b.ledger.countHits(len(distinct))
	return nil
}
