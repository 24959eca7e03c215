package search

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/search/internal/remote"
)

const maxThreads = 4096

// Options choose the hardware and say where to report. The zero value searches silently on the best local engine.
type Options struct {
	Engine     string        // auto (the default), cpu, cuda, or none to leave the search to the workers
	Threads    int           // of the CPU engine; 0 is one for each core
	Devices    []int         // CUDA devices by number; nil is all
	GPUMemory  uint64        // the most bytes to allocate on each GPU; 0 leaves it to the engine
	Workers    []string      // commands that start a worker
	WorkerUser string        // to run them as
	WorkerWait time.Duration // for a worker to start while nothing else searches; 0 is two minutes
	Timeout    time.Duration
	Log        *slog.Logger
	Progress   func(Progress) // called a few times a second, and once more with Done set
}

func (o Options) logger() *slog.Logger {
	if o.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return o.Log
}

// Check reports every option that is wrong whatever the hardware.
func (o Options) Check() error {
	var faults []error
	if !slices.Contains([]string{"", "auto", "cpu", "cuda", "none"}, o.Engine) {
		faults = append(faults, fmt.Errorf("unknown engine %q: choose auto, cpu, cuda or none", o.Engine))
	}
	if o.Engine == "none" && len(o.Workers) == 0 {
		faults = append(faults, errors.New("the engine is none and there is no worker, so nothing would search"))
	}
	if o.Threads < 0 || o.Threads > maxThreads {
		faults = append(faults, fmt.Errorf("the number of threads must be from 1 to %d, or 0 for every core", maxThreads))
	}
	if o.Timeout < 0 {
		faults = append(faults, fmt.Errorf("the timeout %s is below zero", o.Timeout))
	}
	if o.WorkerWait < 0 {
		faults = append(faults, fmt.Errorf("the wait for workers, %s, is below zero", o.WorkerWait))
	}
	faults = append(faults, remote.CheckCommands(o.Workers))
	return exit.With(exit.Usage, errors.Join(faults...))
}
