package walk

import (
	"crypto/rand"
	"fmt"
	"math/big"
	"slices"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
)

// plantedLength makes a chance hit during a self-test impossible in practice.
const plantedLength = 24

// SelfTest plants hits at the edges of an engine's work and demands exactly those back, since an
// engine that misses keys looks like bad luck. Engines filter for one prefix and for many in
// different ways, so it tests both.
func SelfTest(engine Engine) error {
	shape := engine.Shape()
	edges := edgeOffsets(shape)
	span := 2 * shape.Round()
	starts := make([]edwards25519.Point, shape.Starts)
	for i := range starts {
		starts[i].Set(RandomPoint())
	}

	var planted []Hit
	var prefixes []string
	for _, start := range slices.Compact([]int{0, shape.Starts - 1}) {
		for _, offset := range edges {
			planted = append(planted, Hit{start, offset})
			prefixes = append(prefixes, pattern.Of(KeyAt(&starts[start], new(big.Int).SetUint64(offset)), plantedLength))
		}
	}
	if err := expect(engine, starts, span, prefixes, planted); err != nil {
		return err
	}

	// For one prefix, each start is set back from the same key by another of the edges.
	key := RandomPoint()
	prefixes = []string{pattern.Of([32]byte(key.Bytes()), plantedLength)}
	for first := 0; first < len(edges); first += shape.Starts {
		planted = planted[:0]
		for i := range starts {
			offset := edges[(first+i)%len(edges)]
			starts[i].Subtract(key, Steps(new(big.Int).SetUint64(offset)))
			planted = append(planted, Hit{i, offset})
		}
		if err := expect(engine, starts, span, prefixes, planted); err != nil {
			return err
		}
	}
	return nil
}

// RandomPoint returns a point of the prime-order group whose scalar nobody keeps.
func RandomPoint() *edwards25519.Point {
	n, _ := rand.Int(rand.Reader, prime) // never fails
	return timesBase(n)
}

// edgeOffsets returns the first and last pair, with both signs, in the first and last lane,
// before and after a step of the centre.
func edgeOffsets(shape Shape) (edges []uint64) {
	for round := range uint64(2) {
		for _, lane := range slices.Compact([]int{0, shape.Lanes - 1}) {
			for _, pair := range []int{0, shape.Pairs - 1} {
				edges = append(edges, shape.Offset(round, lane, pair, false), shape.Offset(round, lane, pair, true))
			}
		}
	}
	return edges
}

func expect(engine Engine, starts []edwards25519.Point, span uint64, prefixes []string, planted []Hit) error {
	set, err := pattern.Compile(prefixes...)
	if err != nil {
		return err
	}
	hits, err := engine.Walk(starts, span, set)
	if err != nil {
		return fmt.Errorf("self-test: %w", err)
	}
	for _, hit := range planted {
		if !slices.Contains(hits, hit) {
			return fmt.Errorf("self-test: the key planted at offset %d of start %d was missed", hit.Offset, hit.Start)
		}
	}
	if len(hits) != len(planted) {
		return fmt.Errorf("self-test: %d keys were planted but %d reported", len(planted), len(hits))
	}
	return nil
}
