package cpu

import (
	"sync"

	"github.com/onionctl/onionctl/internal/walk"
)

const (
	// A group is three pairs that share one link of the batch inversion. That takes a pair from
	// four multiplications and two filters to three and four; a filter costs a fifth as much.
	groupPairs = 3
	// More groups spread the inversion thinner, but push the table out of the cache.
	groups = 1024
	// An engine's starts share one inversion, and fill a vector.
	maxStarts = 8
)

var shape = walk.Shape{Starts: maxStarts, Lanes: 1, Pairs: groups * groupPairs}

// workspace is all that a path's loops read and write for one E of centres. It holds no pointer and
// is large, so Go aligns it to a page. Below, d₀ to d₂ are a group's w − C, and D is their product.
type workspace[E any] struct {
	w, w2   E           // y² and y⁴ of the centre, below 2^255
	rho     [maxLimbs]E // x·(1 + d·y²)/y, below 2^255; then room for multiples that multiply leaves for divide
	inverse E           // −y over the last of the products

	// For the group in hand: u is −y/D, −y/(d₁·d₂) and −y/d₂, and v is u·rho.
	factors [2]E
	laterU  [groupPairs - 1]E
	v       [groupPairs]E

	// Multiply fills these. Divide leaves its results in their place, while that is in the cache.
	products [groups + 1]E // of the D before each group, from a given 1; then u[0]
	cubics   [groups]E     // D; then the filter values less the filter's start, a 64-bit word a pair and lane
}

// candidates marks, for each group, the keys that pass the filter. A key's bit is
// 2·(pair·lanes + lane) + minus, which is also the index of its 32-bit filter value.
type candidates [groups]uint64

// path is one way to run the loops. E holds a field element for each of its lanes.
type path[E any] struct {
	name      string
	available bool
	radix     radix
	lanes     int
	set       func(e *E, lane int, value element)
	get       func(e *E, lane int) element

	// multiply and divide are the two passes of the batch inversion.
	multiply func(work *workspace[E], t *table)
	divide   func(work *workspace[E], t *table, f *filter)
	// sift tests the filter values. As a loop of its own it can wait for many loads at once.
	sift func(work *workspace[E], f *filter, passed *candidates)

	buildTable sync.Once
	table      *table
}

func (p *path[E]) usable() bool { return p.available }

func (p *path[E]) open(threads int) []walk.Engine {
	engines, filters := make([]walk.Engine, threads), new(filterCache)
	p.buildTable.Do(func() { p.table = p.radix.table() })
	for i := range engines {
		engines[i] = newEngine(p, filters)
	}
	return engines
}
