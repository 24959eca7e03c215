package cpu

import (
	"sync"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/walk"
)

var (
	curveD = walk.D()
	one    = new(field.Element).One()

	// These wait for their first use because they make edwards25519 build its tables.
	toCentre = sync.OnceValue(func() *edwards25519.Point { return shape.Centre(0) })
	stride   = sync.OnceValue(shape.Stride)
)

// centre is the point around which a start's pairs lie in one round.
type centre struct {
	y, w, rho field.Element // as in workspace
	next      edwards25519.Point
	overYZ    field.Element // of next
}

// centres moves the centres of one Walk. The division that the next round needs rides in this round's.
type centres struct {
	all     []centre
	storage [maxStarts]centre
}

// place readies the centres so that the next step brings them to round 0.
func (cs *centres) place(starts []edwards25519.Point) {
	cs.all = cs.storage[:len(starts)]
	for i := range starts {
		cs.all[i].next.Add(&starts[i], toCentre())
	}
	cs.invert(nil)
}

// step moves on by a round. A call of invert must come between two steps.
func (cs *centres) step() {
	for i := range cs.all {
		c := &cs.all[i]
		x, y, z, _ := c.next.ExtendedCoordinates()
		c.y.Multiply(c.y.Square(y), &c.overYZ)
		c.w.Square(&c.y)
		xOverY := x.Multiply(x, z.Multiply(z, &c.overYZ))
		c.rho.Multiply(xOverY, c.rho.Add(one, c.rho.Multiply(curveD, &c.w)))
		c.next.Add(&c.next, stride())
	}
}

// invert inverts up to maxStarts values in place, and sets each overYZ, for one inversion in all.
// Only points of order four have y = 0.
func (cs *centres) invert(values []field.Element) {
	var factors, scratch [2 * maxStarts]field.Element
	count := copy(factors[:], values)
	for i := range cs.all {
		_, y, z, _ := cs.all[i].next.ExtendedCoordinates()
		factors[count].Multiply(y, z)
		count++
	}
	walk.InvertAll(factors[:count], scratch[:])
	copy(values, factors[:])
	for i := range cs.all {
		cs.all[i].overYZ = factors[len(values)+i]
	}
}

// key returns the exact y of the centre ± Q, given −y/D for the pair's group.
func (c *centre) key(entries []walk.Entry, pair int, minus bool, u field.Element) [32]byte {
	var t field.Element
	first := pair - pair%groupPairs
	for other := first; other < first+groupPairs; other++ {
		if other != pair {
			u.Multiply(&u, t.Subtract(&c.w, &entries[other].C))
		}
	}
	if t.Multiply(&entries[pair].Beta, &c.rho); minus {
		t.Negate(&t)
	}
	return [32]byte(u.Multiply(&u, t.Add(&t, &entries[pair].Alpha)).Bytes())
}
