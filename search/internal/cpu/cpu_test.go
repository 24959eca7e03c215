package cpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/internal/walk/walktest"
)

// testedPath adds what the tests need from a path of any element type.
type testedPath interface {
	opener
	title() string
	testMultiply(t *testing.T)
	testDivide(t *testing.T)
	testSift(t *testing.T)
}

func (p *path[E]) title() string { return p.name }

type runner[T any] interface {
	testing.TB
	Run(name string, f func(T)) bool
}

func eachPath[T runner[T]](t T, run func(T, testedPath)) {
	for _, o := range paths {
		p := o.(testedPath)
		t.Run(p.title(), func(t T) {
			if !p.usable() {
				t.Skipf("this processor lacks %s", p.title())
			}
			run(t, p)
		})
	}
}

func compile(t testing.TB, patterns ...string) *pattern.Set {
	t.Helper()
	set, err := pattern.Compile(patterns...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// randomPrefixes returns prefixes of 7 to 10 characters, the same on every call.
func randomPrefixes(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	prefixes := make([]string, count)
	for i := range prefixes {
		prefix := make([]byte, 7+i%4)
		for j := range prefix {
			prefix[j] = "abcdefghijklmnopqrstuvwxyz234567"[random.IntN(32)]
		}
		prefixes[i] = string(prefix)
	}
	return prefixes
}

func randomStarts() []edwards25519.Point {
	starts := make([]edwards25519.Point, shape.Starts)
	for i := range starts {
		starts[i].Set(walk.RandomPoint())
	}
	return starts
}

func TestConformance(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) { walktest.Conformance(t, p.open(1)[0]) })
}

func TestOpenTakesTheFastestUsablePath(t *testing.T) {
	var want string
	for _, p := range slices.Backward(paths) {
		if p.usable() {
			want = fmt.Sprintf("CPU (%s)", p.(testedPath).title())
		}
	}
	engines := Open(3)
	if len(engines) != 3 || engines[2].Name() != want {
		t.Errorf("got %d engines of the %s, want 3 of the %s", len(engines), engines[0].Name(), want)
	}
}

func TestThreadsShareTheirFilter(t *testing.T) {
	engines, set := portable.open(2), compile(t, "shared")
	for _, e := range engines {
		if _, err := e.Walk(randomStarts(), 1, set); err != nil {
			t.Fatal(err)
		}
	}
	if engines[0].(*engine[element]).filter != engines[1].(*engine[element]).filter {
		t.Error("each thread built a filter of its own")
	}
}

func TestWalkAllocatesNothing(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) {
		engine, starts := p.open(1)[0], randomStarts()
		set := compile(t, append(randomPrefixes(1000), "ab")...) // for false candidates, and for hits
		var hits []walk.Hit
		allocations := testing.AllocsPerRun(2, func() { hits, _ = engine.Walk(starts, 2*shape.Round(), set) })
		if allocations != 0 || len(hits) == 0 {
			t.Errorf("got %v allocations and %d hits, want none and some", allocations, len(hits))
		}
	})
}
