package remote

import (
	"fmt"
	"math/big"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/walk"
)

// rangeBits sets the leases of one point further apart than any engine can walk.
const rangeBits = 64

// origin is one of the host's points, which a worker deals out in ranges that never meet.
type origin struct {
	encoded Point
	point   *edwards25519.Point
	next    big.Int // the offset at which the next range starts
}

func newOrigin(encoded Point) (*origin, error) {
	point, err := walk.ParsePoint(encoded[:])
	if err != nil {
		return nil, fmt.Errorf("the job's point %x is unusable: %w", encoded, err)
	}
	return &origin{encoded: encoded, point: point}, nil
}

// lease takes the next range; settle gets its hits as offsets from the origin. Calls must not overlap.
func (o *origin) lease(settle func(offsets []*big.Int) error) walk.Base {
	l := lease{point: o.point, start: new(big.Int).Set(&o.next), settle: settle}
	if l.start.Sign() > 0 {
		l.point = new(edwards25519.Point).Add(o.point, walk.Steps(l.start))
	}
	o.next.Add(&o.next, new(big.Int).Lsh(big.NewInt(1), rangeBits))
	return l
}

type lease struct {
	point  *edwards25519.Point
	start  *big.Int
	settle func(offsets []*big.Int) error
}

func (l lease) Point() *edwards25519.Point { return l.point }

func (l lease) Settle(offsets ...*big.Int) error {
	fromOrigin := make([]*big.Int, len(offsets))
	for i, offset := range offsets {
		fromOrigin[i] = new(big.Int).Add(l.start, offset)
	}
	return l.settle(fromOrigin)
}
