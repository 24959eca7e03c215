package remote

import (
	"container/list"
	"context"
	"math/big"
	"sync"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/walk"
)

// stock is the host's points at a worker. A point is spent at its first hit, as only that one
// becomes a key.
type stock struct {
	ctx context.Context

	mutex   sync.Mutex
	changed *sync.Cond
	unspent list.List // of *stockedPoint; the unused ones first, then the least recently leased
	stale   int       // leases that are still out on spent points
}

type stockedPoint struct {
	*origin
	leases int // that are out
	spent  bool
}

func newStock(ctx context.Context) *stock {
	s := &stock{ctx: ctx}
	s.changed = sync.NewCond(&s.mutex)
	context.AfterFunc(ctx, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.changed.Broadcast()
	})
	return s
}

// add checks all the points before it offers any, or waiting engines would crowd onto the first.
func (s *stock) add(points []Point) error {
	var checked list.List
	for _, point := range points {
		o, err := newOrigin(point)
		if err != nil {
			return err
		}
		checked.PushBack(&stockedPoint{origin: o})
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unspent.PushFrontList(&checked)
	s.changed.Broadcast()
	return nil
}

// lease shares a point when none is unused, and waits only when all are spent.
func (s *stock) lease(report func(Point, *big.Int)) walk.Base {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.unspent.Len() == 0 {
		if s.ctx.Err() != nil { // the engines will not walk it
			return lease{edwards25519.NewGeneratorPoint(), new(big.Int), func([]*big.Int) error { return nil }}
		}
		s.changed.Wait()
	}
	element := s.unspent.Front()
	s.unspent.MoveToBack(element)
	point := element.Value.(*stockedPoint)
	point.leases++
	return point.lease(func(offsets []*big.Int) error {
		s.takeBack(element, len(offsets) > 0)
		for _, offset := range offsets {
			report(point.encoded, offset)
		}
		return nil
	})
}

func (s *stock) takeBack(element *list.Element, hit bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	point := element.Value.(*stockedPoint)
	switch point.leases--; {
	case point.spent:
		s.stale--
	case hit:
		point.spent = true
		s.stale += point.leases
		s.unspent.Remove(element)
	}
}

func (s *stock) hasStaleLeases() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.stale > 0
}
