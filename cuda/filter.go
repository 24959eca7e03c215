package cuda

import (
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const fineWords = 1 << walk.FilterBits / 32

// filter holds a set's targets as kernel/filter.cuh reads them.
type filter struct {
	targets      int
	last         uint32
	coarse, fine []uint32
}

func newFilter(set *pattern.Set) filter {
	f := filter{coarse: make([]uint32, coarseWords), fine: make([]uint32, fineWords)}
	for target := range walk.Targets(set) {
		f.targets++
		f.last = target
		f.fine[target/32] |= 1 << (target % 32)
		// The Bloom filter ignores a value's low nine bits, so a window's two ends cover all of it.
		for _, value := range []uint32{target<<8 - filterBelow, target<<8 + filterAbove - 1} {
			const top = 1 << 31
			f.coarse[value>>19] |= top>>(value>>14%32) | top>>(value>>9%32)
		}
	}
	return f
}
