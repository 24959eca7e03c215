package cpu

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/onionctl/onionctl/internal/walk"
)

// The least and the greatest y with a given head have the filter values at the ends of its target.
func TestFilterPassesTheEndsOfEveryTarget(t *testing.T) {
	for _, patterns := range [][]string{
		{"vanity"},
		{"aaaaa"}, // the target 0, whose slack wraps around
		{"vanity", "aaaaa"},
		{"abc"},
		{"ab"},
		randomPrefixes(1000),
		randomPrefixes(5000),   // the two bits share digits
		randomPrefixes(40_000), // a cell for each target
	} {
		t.Run(fmt.Sprintf("%d from %s", len(patterns), patterns[0]), func(t *testing.T) {
			set := compile(t, patterns...)
			f := newFilter(set)
			for head := range set.Heads() {
				least := big.NewInt(int64(head))
				greatest := sum(least, power(255))
				for greatest.Cmp(prime) >= 0 {
					greatest.Sub(greatest, power(walk.FilterBits))
				}
				for _, y := range []*big.Int{least, greatest} {
					lowest := filterValue(y) - slack - f.start
					for off := range uint32(2*slack + 1) {
						if f.passes(lowest+off) == 0 {
							t.Fatalf("y = %#x is lost when its value is off by %d", y, int(off)-slack)
						}
					}
				}
			}
		})
	}
}

func TestFilterStopsMostValues(t *testing.T) {
	const draws = 1 << 20
	for count, most := range map[int]uint64{1: 2, 1000: draws / 800, 100_000: draws / 80} {
		f, random := newFilter(compile(t, randomPrefixes(count)...)), rand.New(rand.NewPCG(5, 6))
		var passed uint64
		for range draws {
			passed += f.passes(random.Uint32())
		}
		if passed > most {
			t.Errorf("for %d prefixes %d of %d values pass, want at most %d", count, passed, draws, most)
		}
	}
}
