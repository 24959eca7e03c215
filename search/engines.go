package search

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/onionctl/onionctl/cuda"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/cpu"
)

// openEngines returns the local engines that the options ask for, each past its self-test.
func openEngines(options Options, readOnly bool) ([]walk.Engine, error) {
	switch options.Engine {
	case "none":
		return nil, nil
	case "cpu":
		return openCPU(options, "as asked")
	case "cuda":
		return openGPUs(options, readOnly, "as asked")
	}
	engines, err := openGPUs(options, readOnly, "since a GPU is faster than the CPU")
	switch {
	case err == nil || exit.CodeOf(err) == exit.Usage:
		return engines, err
	case errors.Is(err, cuda.ErrNoGPU):
		return openCPU(options, "since "+cuda.ErrNoGPU.Error())
	}
	options.logger().Warn(fmt.Sprintf("this host has a GPU, but it cannot be used: %v", err))
	return openCPU(options, "since the GPU cannot be used")
}

func openCPU(options Options, reason string) ([]walk.Engine, error) {
	return admit(cpu.Open(cmp.Or(options.Threads, runtime.GOMAXPROCS(0))), nil, options, reason)
}

func openGPUs(options Options, readOnly bool, reason string) ([]walk.Engine, error) {
	engines, err := cuda.Open(cuda.Options{Devices: options.Devices, Memory: options.GPUMemory, NoCache: readOnly})
	return admit(engines, err, options, reason)
}

// admit keeps the engines that pass their self-test. The faults of some are a warning; of all, an error.
func admit(engines []walk.Engine, fault error, options Options, reason string) ([]walk.Engine, error) {
	faults := make([]error, len(engines))
	var tests sync.WaitGroup
	for i, engine := range engines {
		tests.Go(func() {
			if err := walk.SelfTest(engine); err != nil {
				faults[i], engines[i] = fmt.Errorf("%s: %w", engine.Name(), err), nil
				_ = engine.Close() // the self-test's error says more
			}
		})
	}
	tests.Wait()
	engines = slices.DeleteFunc(engines, func(e walk.Engine) bool { return e == nil })
	if fault = errors.Join(fault, errors.Join(faults...)); len(engines) == 0 {
		return nil, fault
	}
	if fault != nil {
		options.logger().Warn(fmt.Sprintf("leaving out %v", fault))
	}
	options.logger().Info(fmt.Sprintf("using %s, %s", describe(engines), reason))
	return engines, nil
}

func describe(engines []walk.Engine) string {
	names := make([]string, len(engines))
	for i, engine := range engines {
		names[i] = engine.Name()
	}
	if names = slices.Compact(names); len(names) == 1 && len(engines) > 1 {
		return fmt.Sprintf("%d threads of the %s", len(engines), names[0])
	}
	return strings.Join(names, ", ")
}

func closeEngines(engines []walk.Engine) {
	for _, engine := range engines {
		_ = engine.Close() // the results are in, and nothing could be done about it
	}
}
