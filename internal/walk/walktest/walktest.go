// Package walktest is the conformance suite that every engine passes.
package walktest

import (
	"cmp"
	"math/big"
	"runtime"
	"slices"
	"sync"
	"testing"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// Conformance checks that an engine finds exactly the hits that plain point addition finds,
// over two rounds and a part of a third from each of up to eight starts.
func Conformance(t *testing.T, engine walk.Engine) {
	t.Helper()
	shape := engine.Shape()
	span := 2*shape.Round() + shape.Round()/3
	// Eight fill every lane of a vector engine.
	starts := make([]edwards25519.Point, min(8, shape.Starts))
	keys := make([][][32]byte, len(starts))
	for i := range starts {
		starts[i].Set(walk.RandomPoint())
		t.Logf("start %d is %x", i, starts[i].Bytes())
		keys[i] = plainWalk(&starts[i], span)
	}
	prefixAt := func(offset uint64, length int) string {
		return pattern.Of(keys[len(keys)-1][offset], length)
	}
	// Thousands of planted keys meet the whole range of the filter's rounding errors.
	spread := func(count uint64) (prefixes []string) {
		for i := range count {
			prefixes = append(prefixes, pattern.Of(keys[i%uint64(len(keys))][i*span/count], 7+int(i/8%4)))
		}
		return prefixes
	}

	cases := []struct {
		name     string
		span     uint64
		patterns []string
	}{
		{"one character", min(span, 1<<20), []string{"a"}},
		{"every key", min(span, 1<<16), []string{"?"}},
		{"two characters", span, []string{prefixAt(1, 2)}},
		{"three characters", span, []string{prefixAt(2, 3)}},
		{"four characters", span, []string{prefixAt(3, 4)}},
		{"five characters", span, []string{prefixAt(span/2, 5)}},
		{"the longest prefix at the last key", span, []string{prefixAt(span-1, pattern.MaxLength)}},
		{"a hit just past the span", span - 1, []string{prefixAt(span-1, 12), prefixAt(span-2, 12)}},
		{"a span of one key", 1, []string{prefixAt(0, 12), prefixAt(1, 12)}},
		{"a near miss", span, []string{prefixAt(5, 48) + otherChar(prefixAt(5, 49)[48]), prefixAt(6, 9)}},
		{"one prefix of another", span, []string{prefixAt(7, 3), prefixAt(7, 8), prefixAt(8, 6)}},
		{"classes", span, []string{"[a-f2]?[x-z]", prefixAt(9, 2) + "??[a-m]"}},
		{"wildcards over the whole filter", span, []string{"?????" + prefixAt(10, 8)[5:]}},
		{"1,000 prefixes", span, spread(1000)},
		{"100,000 prefixes", span, spread(100_000)},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { compare(t, engine, starts, keys, c.span, c.patterns) })
	}
	t.Run("the filter window for one prefix", func(t *testing.T) { singlePrefixWindow(t, engine) })
	t.Run("self-test", func(t *testing.T) {
		if err := walk.SelfTest(engine); err != nil {
			t.Error(err)
		}
	})
}

func otherChar(c byte) string {
	if c == 'a' {
		return "b"
	}
	return "a"
}

func compare(t *testing.T, engine walk.Engine, starts []edwards25519.Point, keys [][][32]byte, span uint64, patterns []string) {
	t.Helper()
	set, err := pattern.Compile(patterns...)
	if err != nil {
		t.Fatal(err)
	}
	var want []walk.Hit
	for start := range keys {
		for offset := range span {
			if set.Match(&keys[start][offset]) {
				want = append(want, walk.Hit{Start: start, Offset: offset})
			}
		}
	}
	if len(want) == 0 {
		t.Fatal("the case holds no hit, so it would prove little")
	}
	expectHits(t, engine, starts, span, set, want)
}

// singlePrefixWindow plants keys whose filter value lies at either end of its target's interval,
// where a window that forgets the rounding errors loses them. The value's place there is y/p.
func singlePrefixWindow(t *testing.T, engine walk.Engine) {
	t.Helper()
	shape := engine.Shape()
	origin := walk.RandomPoint()
	keys := plainWalk(origin, 1<<16)
	byHeight := func(a, b [32]byte) int {
		return cmp.Or(cmp.Compare(a[31]&0x7f, b[31]&0x7f), cmp.Compare(a[30], b[30]))
	}
	for _, key := range [][32]byte{slices.MinFunc(keys, byHeight), slices.MaxFunc(keys, byHeight)} {
		point := new(edwards25519.Point).Add(origin, walk.Steps(big.NewInt(int64(slices.Index(keys, key)))))
		set, err := pattern.Compile(pattern.Of(key, 20))
		if err != nil {
			t.Fatal(err)
		}
		const placements = 64
		for first := 0; first < placements; first += shape.Starts {
			starts := make([]edwards25519.Point, shape.Starts)
			want := make([]walk.Hit, shape.Starts)
			for i := range starts {
				want[i] = walk.Hit{Start: i, Offset: uint64(first+i) * 7919 % shape.Round()}
				starts[i].Subtract(point, walk.Steps(new(big.Int).SetUint64(want[i].Offset)))
			}
			expectHits(t, engine, starts, shape.Round(), set, want)
		}
	}
}

func expectHits(t *testing.T, engine walk.Engine, starts []edwards25519.Point, span uint64, set *pattern.Set, want []walk.Hit) {
	t.Helper()
	got, err := engine.Walk(starts, span, set)
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(got, func(a, b walk.Hit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Offset, b.Offset))
	})
	if slices.Equal(got, want) {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	t.Fatalf("got %d hits, want %d; they part at %v against %v",
		len(got), len(want), got[same:min(same+3, len(got))], want[same:min(same+3, len(want))])
}

// plainWalk returns the y of start + k·8B for k < span, by point addition alone.
func plainWalk(start *edwards25519.Point, span uint64) [][32]byte {
	keys := make([][32]byte, span)
	var group sync.WaitGroup
	first := 0
	for part := range slices.Chunk(keys, len(keys)/runtime.NumCPU()+1) {
		point := new(edwards25519.Point).Add(start, walk.Steps(big.NewInt(int64(first))))
		first += len(part)
		group.Go(func() {
			for batch := range slices.Chunk(part, 1024) {
				addSteps(point, batch)
			}
		})
	}
	group.Wait()
	return keys
}

// addSteps fills keys from point on, with one inversion for them all, and leaves point past the last.
func addSteps(point *edwards25519.Point, keys [][32]byte) {
	step := walk.Steps(big.NewInt(1))
	numerators, zs := make([]field.Element, len(keys)), make([]field.Element, len(keys))
	product := new(field.Element).One()
	for i := range keys {
		_, y, z, _ := point.ExtendedCoordinates()
		numerators[i].Multiply(y, product)
		product.Multiply(product, zs[i].Set(z))
		point.Add(point, step)
	}
	product.Invert(product)
	for i := len(keys) - 1; i >= 0; i-- {
		keys[i] = [32]byte(numerators[i].Multiply(&numerators[i], product).Bytes())
		product.Multiply(product, &zs[i])
	}
}
