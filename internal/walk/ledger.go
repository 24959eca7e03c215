package walk

import (
	"math/big"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
)

// Ledger is a search as its engines and workers see it. It is safe for concurrent use.
type Ledger interface {
	// Patterns returns what is still wanted: the same pointer until that changes, and never nil.
	Patterns() *pattern.Set
	// Lease returns a fresh base whose keys nobody else covers.
	Lease() Base
	// Count adds to the number of keys that were tried.
	Count(keys uint64)
}

// Base is a public point on loan. End each loan with one call of Settle.
type Base interface {
	// Point returns the point. The caller must not change it.
	Point() *edwards25519.Point
	// Settle ends the loan and reports the hits at Point + offset·8B, if any; at most one of them
	// becomes a key. An error means that an offset was no hit, so its source is not to be trusted.
	Settle(offsets ...*big.Int) error
}
