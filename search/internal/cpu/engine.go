package cpu

import (
	"math/bits"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// engine drives a path. Start i has lane i%lanes of workspace i/lanes.
type engine[E any] struct {
	*path[E]
	works   []*workspace[E]
	centres centres
	filters *filterCache
	filter  *filter
	passed  candidates
	hits    []walk.Hit
}

func newEngine[E any](p *path[E], filters *filterCache) *engine[E] {
	e := &engine[E]{path: p, filters: filters, works: make([]*workspace[E], maxStarts/p.lanes)}
	for i := range e.works {
		e.works[i] = new(workspace[E])
	}
	return e
}

func (e *engine[E]) Name() string    { return "CPU (" + e.name + ")" }
func (*engine[E]) Shape() walk.Shape { return shape }
func (*engine[E]) Close() error      { return nil }

func (e *engine[E]) Walk(starts []edwards25519.Point, span uint64, set *pattern.Set) ([]walk.Hit, error) {
	if e.filter == nil || e.filter.set != set {
		e.filter = e.filters.get(set)
	}
	e.hits = e.hits[:0]
	e.centres.place(starts)
	for round := uint64(0); round*shape.Round() < span; round++ {
		e.centres.step()
		e.invertDenominators()
		for first := 0; first < len(starts); first += e.lanes {
			e.collect(first, round, span)
		}
	}
	return e.hits, nil
}

func (e *engine[E]) laneOf(start int) (work *workspace[E], lane int) {
	return e.works[start/e.lanes], start % e.lanes
}

// invertDenominators readies the workspaces for divide.
func (e *engine[E]) invertDenominators() {
	var storage [maxStarts]field.Element
	var t field.Element
	products := storage[:len(e.centres.all)]
	for i := range e.centres.all {
		c := &e.centres.all[i]
		work, lane := e.laneOf(i)
		e.set(&work.products[0], lane, element{1})
		e.set(&work.w, lane, elementOf(&c.w))
		e.set(&work.w2, lane, elementOf(t.Square(&c.w)))
		e.set(&work.rho[0], lane, elementOf(&c.rho))
	}
	for first := 0; first < len(products); first += e.lanes {
		e.multiply(e.works[first/e.lanes], e.table)
	}
	for i := range products {
		work, lane := e.laneOf(i)
		products[i] = e.get(&work.products[groups], lane).field()
	}
	e.centres.invert(products)
	for i := range products {
		work, lane := e.laneOf(i)
		e.set(&work.inverse, lane, elementOf(t.Negate(t.Multiply(&products[i], &e.centres.all[i].y))))
	}
}

// collect adds one round's hits of the starts that share a workspace with the first.
func (e *engine[E]) collect(first int, round, span uint64) {
	work := e.works[first/e.lanes]
	e.divide(work, e.table, e.filter)
	e.sift(work, e.filter, &e.passed)
	for group, keys := range &e.passed {
		for ; keys != 0; keys &= keys - 1 {
			bit := bits.TrailingZeros64(keys)
			lane, pair, minus := bit/2%e.lanes, group*groupPairs+bit/2/e.lanes, bit%2 == 1
			hit := walk.Hit{Start: first + lane, Offset: shape.Offset(round, 0, pair, minus)}
			if hit.Start >= len(e.centres.all) || hit.Offset >= span {
				continue
			}
			u := e.get(&work.products[group], lane).field()
			if key := e.centres.all[hit.Start].key(e.table.entries, pair, minus, u); e.filter.set.Match(&key) {
				e.hits = append(e.hits, hit)
			}
		}
	}
}
