package secret

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestBufferIsLockedAndLeftOutOfDumps(t *testing.T) {
	buffer := New()
	defer buffer.Wipe()
	address := uintptr(unsafe.Pointer(&buffer.Bytes()[0]))
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	for _, mapping := range regexp.MustCompile(`(?ms)^([0-9a-f]+-[0-9a-f]+) .*?^VmFlags:(.*?)$`).FindAllStringSubmatch(string(smaps), -1) {
		var low, high uintptr
		if _, err := fmt.Sscanf(mapping[1], "%x-%x", &low, &high); err != nil || address < low || address >= high {
			continue
		}
		if flags := strings.Fields(mapping[2]); !slices.Contains(flags, "lo") || !slices.Contains(flags, "dd") {
			t.Errorf("the mapping has the flags %v", flags)
		}
		return
	}
	t.Error("no mapping holds the buffer")
}

func TestForbidCoreDumps(t *testing.T) {
	if err := ForbidCoreDumps(); err != nil {
		t.Fatal(err)
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_CORE, &limit); err != nil || limit.Max != 0 {
		t.Errorf("the limit is %+v; %v", limit, err)
	}
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); err != nil || dumpable != 0 {
		t.Errorf("dumpable is %d; %v", dumpable, err)
	}
}
