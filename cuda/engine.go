package cuda

import (
	"unsafe"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/cuda/internal/driver"
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const initialHitRoom = 4096

// engine is one card.
type engine struct {
	name              string
	context           *driver.Context
	sweep             sweep
	layout            layout
	walkOne, walkMany driver.Kernel
	batch             batch
	hitRoom           uint32

	set    *pattern.Set  // on the device
	kernel driver.Kernel // that suits the set
}

func (e *engine) Name() string      { return e.name }
func (e *engine) Shape() walk.Shape { return e.layout.shape() }
func (e *engine) Close() error      { return e.context.Close() }

func (e *engine) Walk(starts []edwards25519.Point, span uint64, set *pattern.Set) (hits []walk.Hit, err error) {
	points := make([]point, len(starts))
	for i := range starts {
		x, y, z, t := starts[i].ExtendedCoordinates()
		points[i] = point{x: elementOf(x), y: elementOf(y), z: elementOf(z), t: elementOf(t)}
	}
	e.batch.span = span
	err = e.context.Do(func() error {
		if err := e.usePatterns(set); err != nil {
			return err
		}
		if err := driver.Upload(e.batch.starts, points); err != nil {
			return err
		}
		count, err := e.launch(len(starts))
		if err != nil {
			return err
		}
		hits, err = e.readHits(count)
		return err
	})
	return hits, err
}

func (e *engine) usePatterns(set *pattern.Set) error {
	if set == e.set {
		return nil
	}
	e.set = nil
	if err := reallocate(&e.batch.automaton, driver.Bytes(set.Automaton())); err != nil {
		return err
	}
	if err := driver.Upload(e.batch.automaton, set.Automaton()); err != nil {
		return err
	}
	f := newFilter(set)
	e.kernel, e.batch.target = e.walkOne, f.last
	if f.targets > 1 {
		e.kernel = e.walkMany
		if err := driver.Upload(e.batch.coarse, f.coarse); err != nil {
			return err
		}
		if err := driver.Upload(e.batch.fine, f.fine); err != nil {
			return err
		}
	}
	e.set = set
	return nil
}

// launch walks the batch and returns the number of hits. A batch depends on nothing that came
// before, so one whose hits did not fit is simply walked again with more room.
func (e *engine) launch(blocks int) (uint32, error) {
	for {
		header := []hitsHeader{{room: e.hitRoom}}
		if err := driver.Upload(e.batch.hits, header); err != nil {
			return 0, err
		}
		if err := driver.Run(e.kernel, blocks, int(e.layout.threads), int(e.layout.sharedBytes), e.batch); err != nil {
			return 0, err
		}
		if err := driver.Download(header, e.batch.hits); err != nil || header[0].count <= e.hitRoom {
			return header[0].count, err
		}
		if err := e.makeRoomForHits(header[0].count); err != nil {
			return 0, err
		}
	}
}

func (e *engine) makeRoomForHits(room uint32) error {
	e.hitRoom = room
	return reallocate(&e.batch.hits, uint64(unsafe.Sizeof(hitsHeader{})+uintptr(room)*unsafe.Sizeof(hit{})))
}

func (e *engine) readHits(count uint32) ([]walk.Hit, error) {
	if count == 0 {
		return nil, nil
	}
	list := make([]hit, count)
	if err := driver.Download(list, e.batch.hits+driver.Pointer(unsafe.Sizeof(hitsHeader{}))); err != nil {
		return nil, err
	}
	hits := make([]walk.Hit, count)
	for i, h := range list {
		hits[i] = walk.Hit{Start: int(h.start), Offset: h.offset}
	}
	return hits, nil
}

func reallocate(pointer *driver.Pointer, bytes uint64) (err error) {
	if err := pointer.Free(); err != nil {
		return err
	}
	*pointer, err = driver.Allocate(bytes)
	return err
}
