package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/cuda/internal/driver"
	"github.com/onionctl/onionctl/internal/walk"
)

func openDevice(number int, memoryLimit uint64) (walk.Engine, error) {
	device, err := driver.Describe(number)
	if err != nil {
		return nil, fmt.Errorf("GPU %d: %w", number, err)
	}
	e, err := newEngine(device, memoryLimit)
	if errors.Is(err, driver.OutOfMemory) {
		err = fmt.Errorf("too little GPU memory is free: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("GPU %d (%s): %w", number, device.Name, err)
	}
	e.name = fmt.Sprintf("GPU %d (%s, CUDA %s sweep)", number, device.Name, e.sweep.name)
	return e, nil
}

func newEngine(device driver.Device, memoryLimit uint64) (e *engine, err error) {
	e = &engine{}
	if e.sweep, err = chooseSweep(device.Capability); err != nil {
		return nil, err
	}
	if e.context, err = device.NewContext(); err != nil {
		return nil, err
	}
	if err := e.context.Do(func() error { return e.prepare(device.Multiprocessors, memoryLimit) }); err != nil {
		_ = e.Close() // the first error says more
		return nil, err
	}
	return e, nil
}

func (e *engine) prepare(multiprocessors int, memoryLimit uint64) error {
	module, g, err := e.loadKernels()
	if err != nil {
		return err
	}
	free, err := driver.FreeMemory()
	if err != nil {
		return err
	}
	if e.layout, err = fit(g, multiprocessors, free, memoryLimit); err != nil {
		return err
	}
	if err := e.allocate(); err != nil {
		return err
	}
	if err := driver.Upload(e.batch.addends, addends(e.Shape())); err != nil {
		return err
	}
	return e.sweep.fill(module, e.batch, walk.Table(e.Shape().Pairs))
}

func (e *engine) loadKernels() (module driver.Module, g geometry, err error) {
	if module, err = driver.Load(e.sweep.ptx); err != nil {
		return 0, g, fmt.Errorf("the driver could not compile the kernel: %w", err)
	}
	if e.walkOne, err = module.Kernel("walkOne"); err != nil {
		return 0, g, err
	}
	if e.walkMany, err = module.Kernel("walkMany"); err != nil {
		return 0, g, err
	}
	at, err := module.Global("geometry")
	if err != nil {
		return 0, g, err
	}
	if err := driver.Download(unsafe.Slice(&g, 1), at); err != nil {
		return 0, g, err
	}
	if uintptr(g.batchBytes) != unsafe.Sizeof(batch{}) {
		return 0, g, errors.New("the embedded kernel was built for another contract; run make ptx")
	}
	return module, g, errors.Join(e.walkOne.AllowShared(int(g.sharedBytes)), e.walkMany.AllowShared(int(g.sharedBytes)))
}

func (e *engine) allocate() (err error) {
	e.batch.steps = uint32(e.layout.steps)
	for pointer, bytes := range map[*driver.Pointer]uint64{
		&e.batch.starts:  e.layout.startsSize(),
		&e.batch.addends: e.layout.addendsSize(),
		&e.batch.pairs:   e.layout.pairsSize(),
		&e.batch.table:   e.layout.tableSize(),
		&e.batch.scratch: e.layout.scratchSize(),
		&e.batch.coarse:  4 * coarseWords,
		&e.batch.fine:    4 * fineWords,
	} {
		if *pointer, err = driver.Allocate(bytes); err != nil {
			return err
		}
	}
	return e.makeRoomForHits(initialHitRoom)
}

// addends returns the way from a start to each lane's first centre, and last the stride.
func addends(shape walk.Shape) []addend {
	d := walk.D()
	addendOf := func(p *edwards25519.Point) addend {
		x, y := walk.Affine(p)
		return addend{x: elementOf(x), y: elementOf(y), dxy: elementOf(x.Multiply(x, y).Multiply(x, d))}
	}
	var all []addend
	for lane := range shape.Lanes {
		all = append(all, addendOf(shape.Centre(lane)))
	}
	return append(all, addendOf(shape.Stride()))
}
