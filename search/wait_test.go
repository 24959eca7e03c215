package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWaitsAgreeWithASimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, needs := range [][]odds{
		{{1e-12, 1}}, {{1e-6, 5}}, {{1e-6, 200}}, {{1e-9, 1}, {1e-9, 1}, {3e-9, 4}, {1e-3, 1}}, {{math.Pow(32, -49), 1}},
	} {
		tries := make([]float64, 20_000)
		for i := range tries {
			for _, need := range needs {
				sum := 0.0
				for range need.keys {
					sum += random.ExpFloat64() / need.chance
				}
				tries[i] = max(tries[i], sum)
			}
		}
		slices.Sort(tries)
		for _, probability := range []float64{0.5, 0.95} {
			got, want := triesFor(needs, probability), tries[int(probability*float64(len(tries)))]
			if math.Abs(got/want-1) > 0.03 {
				t.Errorf("%v at %g: got %g tries, simulated %g", needs, probability, got, want)
			}
		}
	}
}

func TestProgressLine(t *testing.T) {
	wishes, _ := compileGoals([]Goal{{[]string{"abcdefghij"}, 1}})
	const want = "0 of 1 found, 100.0 G keys/s; wait 50%: 2.2 hours, 95%: 9.4 hours"
	if got := forecast(100e9, 0, wishes.odds()).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
