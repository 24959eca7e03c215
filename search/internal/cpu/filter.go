package cpu

import (
	"math"
	"math/bits"
	"sync"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const (
	// slack bounds how far a path's 32-bit filter value lies from the true one, rounded down.
	//
	// A limb never meets the words of a weight past its own two, which costs less than one unit of
	// a word's last place, and dropping the low half of a product costs as much. A key has six weights.
	// With words of 52 or 64 bits that moves the value by one at most. MULX weighs in 32-bit words:
	// it has 6·8 limbs, and drops low halves only from 2·4 sums of products.
	slack = 6*8 + 2*4

	// The 32-bit values that start with the digits of one target.
	targetBits = 32 - walk.FilterBits
	targetSize = 1 << targetBits

	// A false candidate costs as much as a hundred keys, and a larger table costs cache. The table
	// has 2^spareBits cells for each target, as far as the filter's digits go.
	spareBits   = 8
	minCellBits = 16
)

// filter says which filter values may belong to a matching key. It takes them less start, modulo 2^32.
// It is a Bloom filter of two bits a value, both in one word, so that a test costs one load.
type filter struct {
	start     uint32
	last      uint32 // no greater value passes, which for one prefix rules out nearly all
	shift     uint32 // takes a value to its cell, the first bit
	fineShift uint32 // takes it to the next five digits, which place the second
	cells     []uint32
	set       *pattern.Set
}

func newFilter(set *pattern.Set) *filter {
	f := &filter{set: set}
	var targets uint
	for target := range walk.Targets(set) {
		if targets == 0 {
			f.start = target*targetSize - slack
		}
		if targets++; targets<<spareBits >= 1<<walk.FilterBits {
			break
		}
	}
	cellBits := max(minCellBits, bits.Len(targets<<spareBits-1))
	f.shift, f.cells = uint32(32-cellBits), make([]uint32, 1<<cellBits/32)
	f.fineShift = max(f.shift-5, targetBits)
	for target := range walk.Targets(set) {
		// Neither shift is below targetBits, and low starts a target, so the two ends stand for all between.
		low := target*targetSize - slack - f.start
		high := uint64(low) + targetSize - 1 + 2*slack
		f.mark(low)
		f.mark(uint32(high))
		f.last = max(f.last, uint32(min(high, math.MaxUint32)))
	}
	return f
}

func (f *filter) mark(value uint32) {
	cell, fine := value>>f.shift, value>>f.fineShift
	f.cells[cell/32] |= 1<<(cell%32) | 1<<(fine%32)
}

// passes returns 1 or 0.
func (f *filter) passes(value uint32) uint64 {
	if value > f.last {
		return 0
	}
	cell, fine := value>>(f.shift%32), value>>(f.fineShift%32)
	word := f.cells[cell/32]
	return uint64(word >> (cell % 32) & (word >> (fine % 32)) & 1)
}

// filterCache lets the threads of a search share the filter of its newest set.
type filterCache struct {
	mutex  sync.Mutex
	newest *filter
}

func (c *filterCache) get(set *pattern.Set) *filter {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.newest == nil || c.newest.set != set {
		c.newest = newFilter(set)
	}
	return c.newest
}
