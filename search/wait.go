package search

import (
	"fmt"
	"math"
)

// odds is a need for some keys, where each key tried has the same chance to be one.
type odds struct {
	chance float64
	keys   int
}

// Wait is a time in seconds. A time.Duration ends at 292 years, which thirteen characters can pass.
type Wait float64

// String rounds to what a person would say.
func (w Wait) String() string {
	const minute, hour, day, year = 60, 3600, 86400, 365.25 * 86400
	switch s := float64(w); {
	case s < 1:
		return "under 1 s"
	case s < 100:
		return fmt.Sprintf("%.0f s", s)
	case s < 100*minute:
		return fmt.Sprintf("%.0f min", s/minute)
	case s < 2*day:
		return fmt.Sprintf("%.1f hours", s/hour)
	case s < 2*year:
		return fmt.Sprintf("%.0f days", s/day)
	case s < 1e6*year:
		return fmt.Sprintf("%.0f years", s/year)
	default:
		return fmt.Sprintf("%.1e years", s/year)
	}
}

// triesFor returns how many keys must be tried to meet every need with the given probability.
func triesFor(needs []odds, probability float64) float64 {
	if len(needs) == 0 {
		return 0
	}
	low, high := 1.0, 1e90
	for range 40 {
		middle := math.Sqrt(low * high)
		all := 1.0
		for _, need := range needs {
			all *= atLeast(need.keys, need.chance*middle)
		}
		if all < probability {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// atLeast returns the probability that a Poisson count with this mean reaches n.
func atLeast(n int, mean float64) float64 {
	if k := float64(n); n > 50 {
		// Wilson and Hilferty's cube-root approximation is within 0.01% here.
		z := (math.Cbrt(mean/k) - 1 + 1/(9*k)) * 3 * math.Sqrt(k)
		return math.Erfc(-z/math.Sqrt2) / 2
	}
	fewer, term := 0.0, math.Exp(-mean)
	for i := 1; i <= n; i++ {
		fewer, term = fewer+term, term*mean/float64(i)
	}
	return 1 - fewer
}
