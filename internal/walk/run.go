package walk

import (
	"context"
	"math/big"
	"sync"
	"time"

	"filippo.io/edwards25519"
	"golang.org/x/sync/errgroup"

	"github.com/onionctl/onionctl/internal/pattern"
)

const (
	// Short enough that a desktop stays usable and Ctrl-C is prompt.
	batchTime = 60 * time.Millisecond
	// A base yields one key, so walking it far past its first hit is wasted.
	hitsPerStart = 2
	// Cutting a round short saves an engine no time, so that is done only to spare the host this many hits.
	hitsPerRound = 32
	// Hands take turns on the engine, so that it works while hits are checked and bases drawn.
	hands = 4
)

// Run walks the ledger's bases on one engine until ctx ends, and then returns nil.
func Run(ctx context.Context, engine Engine, ledger Ledger) error {
	r := &runner{engine: engine, shape: engine.Shape(), ledger: ledger, rounds: 1}
	group, ctx := errgroup.WithContext(ctx)
	for range hands {
		group.Go(func() error { return r.play(ctx) })
	}
	return group.Wait()
}

type runner struct {
	shape  Shape
	ledger Ledger

	turn   sync.Mutex
	engine Engine
	rounds uint64 // that take about batchTime
}

type slot struct {
	base   Base
	walked big.Int
	hits   []*big.Int
}

func (r *runner) play(ctx context.Context) error {
	slots := make([]slot, r.shape.Starts)
	starts := make([]edwards25519.Point, r.shape.Starts)
	defer func() {
		for i := range slots {
			if slots[i].base != nil {
				_ = slots[i].base.Settle() // without offsets there is nothing to refuse
			}
		}
	}()
	for ctx.Err() == nil {
		for i := range slots {
			if slots[i].base == nil {
				slots[i] = slot{base: r.ledger.Lease()}
				starts[i].Set(slots[i].base.Point())
			}
		}
		span, err := r.walk(ctx, starts, slots)
		if err != nil {
			return err
		}
		r.ledger.Count(span * uint64(len(starts)))
		if err := advance(slots, starts, new(big.Int).SetUint64(span)); err != nil {
			return err
		}
	}
	return nil
}

// walk runs one batch and files its hits in the slots.
func (r *runner) walk(ctx context.Context, starts []edwards25519.Point, slots []slot) (span uint64, err error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if ctx.Err() != nil {
		return 0, nil
	}
	set := r.ledger.Patterns()
	span = r.span(set)
	began := time.Now()
	hits, err := r.engine.Walk(starts, span, set)
	if err != nil {
		return 0, err
	}
	if rounds := span / r.shape.Round(); rounds > 0 {
		fitting := float64(rounds) * batchTime.Seconds() / max(time.Since(began), time.Microsecond).Seconds()
		r.rounds = max(1, min(uint64(fitting), 16*rounds))
	}
	for _, hit := range hits {
		s, offset := &slots[hit.Start], new(big.Int).SetUint64(hit.Offset)
		s.hits = append(s.hits, offset.Add(offset, &s.walked))
	}
	return span, nil
}

func (r *runner) span(set *pattern.Set) uint64 {
	round := r.shape.Round()
	enough := hitsPerStart / set.Chance()
	if set.Chance()*float64(round) > hitsPerRound {
		return uint64(enough)
	}
	return round * uint64(max(1, min(float64(r.rounds), enough/float64(round))))
}

// advance settles the bases that had hits and moves the other starts on.
func advance(slots []slot, starts []edwards25519.Point, span *big.Int) error {
	stride := Steps(span)
	for i := range slots {
		s := &slots[i]
		if len(s.hits) == 0 {
			s.walked.Add(&s.walked, span)
			starts[i].Add(&starts[i], stride)
			continue
		}
		base := s.base
		s.base = nil
		if err := base.Settle(s.hits...); err != nil {
			return err
		}
	}
	return nil
}
