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
	rho     [maxLimbs]E // x·(1 + d·y²)/y, below 2^255; then room for multiples that multiply leaves for sift
	inverse E           // −y over the product of the cubics up to and including the next one to sift
	factors [2]E        // of the multiplications in hand

	// Of the group that was sifted last:
	u, v   [groupPairs]E                      // u is −y/D, −y/(d₁·d₂) and −y/d₂, and v is u·rho
	values [2 * groupPairs * maxStarts]uint32 // filter values less the filter's start, in the order of sift's bits

	cubics   [groups]E     // D
	products [groups + 1]E // of the cubics before each group; the first is given
}

// path is one way to run the loops. E holds a field element for each of its lanes.
type path[E any] struct {
	name      string
	available bool
	radix     radix
	lanes     int
	set       func(e *E, lane int, value element)
	get       func(e *E, lane int) element

	// multiply fills cubics and products.
	multiply func(work *workspace[E], t *table)
	// sift goes through the groups below end, from the top, and stops after the first in which a key
	// passes the filter, or else after group 0. Bit 2·(pair·lanes + lane) + minus marks each such key.
	sift func(work *workspace[E], t *table, f *filter, end int) (group int, passed uint64)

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
