package remote

import (
	"fmt"
	"math/big"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// SpareCounter is a ledger that also counts the hits that come after the first on a base. They are
// checked like any other, but can never become keys.
type SpareCounter interface{ CountSpare() }

// loans is the bases that one worker holds. Each one spent is replaced by a fresh one.
type loans struct {
	ledger walk.Ledger
	widest *pattern.Set // of those sent: a hit for a goal that was just met is no lie
	open   map[Point]walk.Base
	// Never full: it has room for every open loan, and a worker cannot spend what it was not sent.
	unsent chan []Point
	seen   recent // spent points, and the addresses found from them
}

func newLoans(ledger walk.Ledger, set *pattern.Set, most int) *loans {
	return &loans{
		ledger: ledger, widest: set,
		open: map[Point]walk.Base{}, unsent: make(chan []Point, most),
		seen: recent{limit: 8 * most},
	}
}

// allow relies on the sets of one search being nested.
func (l *loans) allow(set *pattern.Set) {
	if set.Chance() > l.widest.Chance() {
		l.widest = set
	}
}

// lend sends its points in one message, or the worker's engines would all start on the first.
func (l *loans) lend(count int) {
	points := make([]Point, count)
	for i := range points {
		base := l.ledger.Lease()
		points[i] = Point(base.Point().Bytes())
		l.open[points[i]] = base
	}
	l.unsent <- points
}

// settle checks a hit and passes it on. It is proven if it is new and lies on a point of the host's:
// on a point of its own, a worker could make one up without any search.
func (l *loans) settle(point Point, offset *big.Int) (proven bool, err error) {
	decoded, err := new(edwards25519.Point).SetBytes(point[:])
	if err != nil {
		return false, fmt.Errorf("reported a hit on %x, which is no point", point)
	}
	address, err := CheckHit(decoded, offset, l.widest)
	if err != nil {
		return false, err
	}
	base, open := l.open[point]
	switch {
	case !open && !l.seen.has(sighting{bytes: point}):
		return false, nil // spent too long ago to tell
	case l.seen.has(sighting{address, true}):
		return false, fmt.Errorf("reported offset %d twice", offset)
	case !open:
		l.seen.add(sighting{address, true})
		if counter, ok := l.ledger.(SpareCounter); ok {
			counter.CountSpare()
		}
		return true, nil
	}
	// In this order, no address is forgotten before its point.
	l.seen.add(sighting{bytes: point})
	l.seen.add(sighting{address, true})
	delete(l.open, point)
	if err := base.Settle(offset); err != nil {
		return false, err
	}
	l.lend(1)
	return true, nil
}

// recall ends every loan, so that no later worker walks the same keys.
func (l *loans) recall() {
	for _, base := range l.open {
		_ = base.Settle() // without offsets there is nothing to refuse
	}
	clear(l.open)
}

// sighting tells an address from a point, since at offset 0 they are the same bytes.
type sighting struct {
	bytes     [32]byte
	isAddress bool
}

// recent is a set that holds at least its last limit members, and at most twice as many.
type recent struct {
	limit        int
	newer, older map[sighting]bool
}

func (r *recent) has(s sighting) bool { return r.newer[s] || r.older[s] }

func (r *recent) add(s sighting) {
	if len(r.newer) == 0 || len(r.newer) >= r.limit {
		r.newer, r.older = map[sighting]bool{}, r.newer
	}
	r.newer[s] = true
}
