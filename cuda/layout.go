package cuda

import (
	"fmt"
	"unsafe"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/size"
	"github.com/onionctl/onionctl/internal/walk"
)

const (
	// Past this much scratch a round's one inversion costs next to nothing.
	maxBlockScratch = 14 << 20
	// With fewer steps a round is mostly inversion, and fewer blocks do better.
	minSteps = 8
	// For the patterns, the hits, and the driver's rounding of allocations.
	reservedBytes = pattern.MaxAutomatonBytes + fineWords*4 + 6<<20
)

// layout is how much of a card the walk takes.
type layout struct {
	geometry
	blocks, steps uint64
}

// fit gives each multiprocessor a block, and the blocks as many steps as the memory allows.
// It leaves a quarter of what is free to the desktop.
func fit(g geometry, multiprocessors int, free, limit uint64) (layout, error) {
	budget, source := free/4*3, fmt.Sprintf("%s is free, of which a quarter is left alone", size.Bytes(max(free, 1)))
	if limit != 0 && limit < budget {
		budget, source = limit, fmt.Sprintf("the limit is %s", size.Bytes(limit))
	}
	l := layout{g, uint64(multiprocessors), maxBlockScratch / uint64(g.stepBytes)}
	for l.bytes() > budget {
		switch {
		case l.steps > minSteps:
			l.steps--
		case l.blocks > 1:
			l.blocks--
		default:
			return layout{}, fmt.Errorf("too little GPU memory: %s is needed, and %s", size.Bytes(l.bytes()), source)
		}
	}
	return l, nil
}

func (l layout) shape() walk.Shape {
	return walk.Shape{Starts: int(l.blocks), Lanes: int(l.lanes), Pairs: int(l.steps) * int(l.groupsPerStep*l.pairsPerGroup)}
}

func (l layout) startsSize() uint64  { return l.blocks * uint64(unsafe.Sizeof(point{})) }
func (l layout) addendsSize() uint64 { return uint64(l.lanes+1) * uint64(unsafe.Sizeof(addend{})) }
func (l layout) pairsSize() uint64   { return uint64(l.shape().Pairs) * uint64(unsafe.Sizeof(pair{})) }
func (l layout) tableSize() uint64   { return l.steps * uint64(l.tableBytes) }
func (l layout) scratchSize() uint64 {
	return l.blocks * (uint64(l.blockBytes) + l.steps*uint64(l.stepBytes))
}

func (l layout) bytes() uint64 {
	return l.startsSize() + l.addendsSize() + l.pairsSize() + l.tableSize() + l.scratchSize() + reservedBytes
}
