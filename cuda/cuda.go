// Package cuda runs the paired walk on NVIDIA GPUs. It opens the driver at run time and hands it
// embedded PTX, so neither building nor running needs the CUDA toolkit.
package cuda

import (
	"errors"

	"github.com/onionctl/onionctl/internal/walk"
)

// ErrNoGPU matches the errors of Open that mean no card is there, as opposed to an unusable one.
var ErrNoGPU = errors.New("there is no NVIDIA GPU")

// Options choose the cards and bound their use.
type Options struct {
	Devices []int  // by the driver's number; nil is all
	Memory  uint64 // the most bytes to allocate on each; 0 leaves it to the engine
	NoCache bool   // keep the driver from saving the compiled kernel
}

// Open returns an engine for each usable card, and the errors of the others.
func Open(Options) ([]walk.Engine, error) { return nil, ErrNoGPU }
