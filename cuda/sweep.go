package cuda

import (
	_ "embed"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/onionctl/onionctl/cuda/internal/driver"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
)

// sweepVariable names the environment variable that overrides the choice of sweep.
const sweepVariable = "ONIONCTL_CUDA_SWEEP"

// sweep is one build of the kernel.
type sweep struct {
	name           string
	oldest, newest int // the compute capabilities that it runs on
	ptx            string
	// fill writes the pairs and the table on the device.
	fill func(module driver.Module, memory batch, entries []walk.Entry) error
}

var (
	//go:embed ptx/compute_90a.ptx
	wgmmaPTX string
	//go:embed ptx/compute_80.ptx
	mmaPTX string
	//go:embed ptx/compute_50.ptx
	scalarPTX string
)

// Fastest first.
var sweeps = []sweep{
	{"wgmma", 90, 90, wgmmaPTX, fillTensorTable},
	{"mma", 80, math.MaxInt, mmaPTX, fillTensorTable},
	{"scalar", 50, math.MaxInt, scalarPTX, fillScalarTable},
}

func chooseSweep(capability int) (sweep, error) {
	wanted := os.Getenv(sweepVariable)
	var usable []string
	for _, s := range sweeps {
		if capability < s.oldest || capability > s.newest {
			continue
		}
		if wanted == "" || wanted == s.name {
			return s, nil
		}
		usable = append(usable, s.name)
	}
	if len(usable) == 0 {
		return sweep{}, fmt.Errorf("the card is too old: it has compute capability %d.%d, and 5.0 is needed", capability/10, capability%10)
	}
	return sweep{}, exit.With(exit.Usage, fmt.Errorf("%s is %q, but this card runs %s", sweepVariable, wanted, strings.Join(usable, " or ")))
}
