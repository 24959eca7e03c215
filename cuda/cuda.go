// Package cuda runs the paired walk on NVIDIA GPUs. It opens the driver at run time and hands it
// embedded PTX, so neither building nor running needs the CUDA toolkit.
package cuda

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/onionctl/onionctl/cuda/internal/driver"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
)

// The first driver that compiles PTX ISA 8.0.
const oldestCUDA = 12000

// ErrNoGPU matches the errors of Open that mean no card is there, as opposed to an unusable one.
var ErrNoGPU = errors.New("no NVIDIA GPU was found")

// Options choose the cards and bound their use.
type Options struct {
	Devices []int  // by the driver's number; nil is all
	Memory  uint64 // the most bytes to allocate on each; 0 leaves it to the engine
	NoCache bool   // keep the driver from saving the compiled kernel
}

// Open returns an engine for each usable card, and the errors of the others.
func Open(options Options) ([]walk.Engine, error) {
	if options.NoCache {
		if err := os.Setenv("CUDA_CACHE_DISABLE", "1"); err != nil {
			return nil, err
		}
	}
	count, err := countDevices()
	if err != nil {
		return nil, err
	}
	numbers, err := chooseDevices(options.Devices, count)
	if err != nil {
		return nil, err
	}
	engines, faults := make([]walk.Engine, len(numbers)), make([]error, len(numbers))
	var opening sync.WaitGroup
	for i, number := range numbers {
		opening.Go(func() { engines[i], faults[i] = openDevice(number, options.Memory) })
	}
	opening.Wait()
	return slices.DeleteFunc(engines, func(e walk.Engine) bool { return e == nil }), errors.Join(faults...)
}

func countDevices() (int, error) {
	version, err := driver.Version()
	switch {
	case errors.Is(err, driver.ErrMissing):
		return 0, absence(fmt.Errorf("%w; install driver 525 or later, or choose the engine cpu", err))
	case err != nil:
		return 0, fmt.Errorf("the NVIDIA driver does not answer: %w", err)
	case version < oldestCUDA:
		return 0, fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %d.%d, and %d.0 is needed; install driver 525 or later",
			version/1000, version%1000/10, oldestCUDA/1000)
	}
	count, err := driver.Init()
	switch {
	case errors.Is(err, driver.NoDevice) || err == nil && count == 0:
		return 0, absence(errors.New("the NVIDIA driver finds no device (see nvidia-smi, CUDA_VISIBLE_DEVICES and the access to /dev/nvidia*)"))
	case err != nil:
		return 0, fmt.Errorf("the NVIDIA driver does not start (see nvidia-smi): %w", err)
	}
	return count, nil
}

type absenceError struct{ error }

func (absenceError) Is(target error) bool { return target == ErrNoGPU }

// absence marks err as ErrNoGPU, unless the PCI bus shows a card that nobody meant to hide.
func absence(err error) error {
	if _, hidden := os.LookupEnv("CUDA_VISIBLE_DEVICES"); !hidden && hasCard("/sys/bus/pci/devices") {
		return err
	}
	return absenceError{err}
}

func hasCard(pciDevices string) bool {
	const nvidia, displayClass = "0x10de", "0x03"
	devices, _ := os.ReadDir(pciDevices) // no bus, no card
	return slices.ContainsFunc(devices, func(device os.DirEntry) bool {
		starts := func(name, prefix string) bool {
			content, err := os.ReadFile(filepath.Join(pciDevices, device.Name(), name))
			return err == nil && strings.HasPrefix(string(content), prefix)
		}
		return starts("vendor", nvidia) && starts("class", displayClass)
	})
}

func chooseDevices(wanted []int, count int) ([]int, error) {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	if len(wanted) == 0 {
		return all, nil
	}
	for _, number := range wanted {
		if !slices.Contains(all, number) {
			return nil, exit.With(exit.Usage, fmt.Errorf("there is no GPU %d: the driver's numbers are %v", number, all))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(wanted))), nil
}
