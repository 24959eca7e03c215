package cpu

import (
	"fmt"
	"math/big"
	"testing"

	"github.com/onionctl/onionctl/internal/walk"
)

func reportRate(b *testing.B, keysPerLoop uint64) {
	b.ReportMetric(float64(keysPerLoop)*float64(b.N)/b.Elapsed().Seconds()/1e6, "Mkeys/s")
}

func BenchmarkWalk(b *testing.B) {
	eachPath(b, func(b *testing.B, p testedPath) {
		for _, count := range []int{1, 1000, 100_000} {
			b.Run(fmt.Sprintf("prefixes=%d", count), func(b *testing.B) {
				engine, starts, set := p.open(1)[0], randomStarts(), compile(b, randomPrefixes(count)...)
				stride := walk.Steps(new(big.Int).SetUint64(16 * shape.Round()))
				batch := func() {
					if _, err := engine.Walk(starts, 16*shape.Round(), set); err != nil {
						b.Fatal(err)
					}
					// The same keys again would find their cells in the cache.
					for i := range starts {
						starts[i].Add(&starts[i], stride)
					}
				}
				batch() // builds the table and the filter
				b.ReportAllocs()
				for b.Loop() {
					batch()
				}
				reportRate(b, 16*shape.Round()*maxStarts)
			})
		}
	})
}

// BenchmarkPlainAddition is the baseline: add a point, encode it and match it.
func BenchmarkPlainAddition(b *testing.B) {
	point, step, set := walk.RandomPoint(), walk.Steps(big.NewInt(1)), compile(b, randomPrefixes(1)...)
	for b.Loop() {
		set.Match((*[32]byte)(point.Add(point, step).Bytes()))
	}
	reportRate(b, 1)
}
