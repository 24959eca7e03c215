// Package walk is the contract between the search and its engines, and the mathematics that
// the engines share. Nothing in it sees a secret: public points go in and offsets come out.
// docs/architecture.md derives the formulas.
package walk

import (
	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
)

// Engine is one GPU or one CPU thread. Calls to Walk never overlap, but may come from any goroutine.
type Engine interface {
	// Name says which hardware and which code path this is.
	Name() string
	Shape() Shape
	// Walk returns exactly the hits among the keys starts[i] + k·8B, for 0 ≤ k < span, in any
	// order. It takes 1 to Shape().Starts points of the prime-order group, and changes none.
	// The result is valid until the next call.
	Walk(starts []edwards25519.Point, span uint64, set *pattern.Set) ([]Hit, error)
	Close() error
}

// Hit is the key starts[Start] + Offset·8B.
type Hit struct {
	Start  int
	Offset uint64
}

// Shape is how an engine deals out its work. In round r, lane l of a start covers the 2·Pairs keys
// from offset (r·Lanes + l)·2·Pairs, in pairs around a centre that lies midway between two keys.
type Shape struct {
	Starts int // walked side by side
	Lanes  int // for each start
	Pairs  int // for each lane and round
}

// Round returns the keys that one round covers from each start. A span that is a multiple wastes nothing.
func (s Shape) Round() uint64 { return uint64(s.Lanes) * 2 * uint64(s.Pairs) }

// Offset places the key centre + Q, or centre − Q, where Q is the table's point for the pair.
func (s Shape) Offset(round uint64, lane, pair int, minus bool) uint64 {
	aboveCentre := round*s.Round() + uint64(2*lane+1)*uint64(s.Pairs)
	if minus {
		return aboveCentre - 1 - uint64(pair)
	}
	return aboveCentre + uint64(pair)
}

// Centre returns what to add to a start to get a lane's centre in round 0.
func (s Shape) Centre(lane int) *edwards25519.Point {
	return halfSteps(2*s.Offset(0, lane, 0, false) - 1)
}

// Stride returns what to add to a centre to get its next round's.
func (s Shape) Stride() *edwards25519.Point { return halfSteps(2 * s.Round()) }
