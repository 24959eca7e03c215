package cuda

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

func TestLayoutStaysWithinItsMemory(t *testing.T) {
	g := geometry{threads: 384, lanes: 192, groupsPerStep: 4, pairsPerGroup: 4, blockBytes: 172032, stepBytes: 27648, tableBytes: 131584}
	rapid.Check(t, func(t *rapid.T) {
		multiprocessors := rapid.IntRange(1, 200).Draw(t, "multiprocessors")
		free, limit := rapid.Uint64Range(0, 8<<10).Draw(t, "free")<<20, rapid.Uint64Range(0, 4<<10).Draw(t, "limit")<<20
		l, err := fit(g, multiprocessors, free, limit)
		if plenty := free >= 64<<20 && (limit == 0 || limit >= 48<<20); err != nil && plenty {
			t.Fatal(err)
		}
		if err == nil && (l.bytes() > free || limit != 0 && l.bytes() > limit || l.blocks < 1 || l.steps < minSteps) {
			t.Fatalf("%+v takes %d bytes", l, l.bytes())
		}
	})
}

func TestCardIsSeenOnThePCIBus(t *testing.T) {
	bus := t.TempDir()
	for _, device := range []struct {
		slot, vendor, class string
		isCard              bool
	}{
		{"another maker's", "0x8086", "0x030000", false},
		{"NVIDIA's audio", "0x10de", "0x040300", false},
		{"NVIDIA's 3D controller", "0x10de", "0x030200", true},
	} {
		dir := filepath.Join(bus, device.slot)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, value := range map[string]string{"vendor": device.vendor, "class": device.class} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(value+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if hasCard(bus) != device.isCard {
			t.Errorf("%s: got %v", device.slot, !device.isCard)
		}
	}
}
