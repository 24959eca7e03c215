package cuda

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/standin"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/internal/walk/walktest"
)

// underStandIn reports whether this process has the stand-in for its driver. If not, it runs the
// test again in one that does: a process loads one driver, and reads its library path at start.
func underStandIn(t *testing.T) bool {
	t.Helper()
	const marker = "UNDER_STANDIN"
	if os.Getenv(marker) != "" {
		return true
	}
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	child.Env = append(os.Environ(), marker+"=1", "LD_LIBRARY_PATH="+standin.Build(t))
	output, err := child.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^--- PASS`).Match(output) {
		t.Fatalf("under the stand-in: %v\n%s", err, output)
	}
	return false
}

func openOne(t *testing.T, options Options) walk.Engine {
	t.Helper()
	options.Devices = []int{0}
	engines, err := Open(options)
	if errors.Is(err, ErrNoGPU) && os.Getenv("STANDIN_CAPABILITY") == "" {
		t.Skipf("needs a GPU: %v", err)
	}
	if exit.CodeOf(err) == exit.Usage && os.Getenv("STANDIN_CAPABILITY") == "" {
		t.Skipf("needs another GPU: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engines[0].Close(); err != nil {
			t.Error(err)
		}
	})
	t.Logf("%s, %+v", engines[0].Name(), engines[0].Shape())
	return engines[0]
}

func conformEverySweep(t *testing.T, options Options) {
	for _, s := range sweeps {
		t.Run(s.name, func(t *testing.T) {
			t.Setenv(sweepVariable, s.name)
			walktest.Conformance(t, openOne(t, options))
		})
	}
}

func TestConformanceOnTheStandIn(t *testing.T) {
	if underStandIn(t) {
		t.Setenv("STANDIN_CAPABILITY", "90")
		conformEverySweep(t, Options{})
	}
}

func TestConformanceOnAGPU(t *testing.T) { conformEverySweep(t, Options{}) }

func TestConformanceOnAGPUInLittleMemory(t *testing.T) {
	conformEverySweep(t, Options{Memory: 64 << 20})
}
