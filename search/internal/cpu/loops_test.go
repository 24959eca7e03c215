package cpu

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/onionctl/onionctl/internal/walk"
)

var prime = new(big.Int).Sub(power(255), big.NewInt(19))

func power(n uint) *big.Int { return new(big.Int).Lsh(big.NewInt(1), n) }

func (e element) big() *big.Int {
	n := new(big.Int)
	for i := range e {
		n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(e[len(e)-1-i]))
	}
	return n
}

func sum(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }

func product(a, b *big.Int) *big.Int {
	n := new(big.Int).Mul(a, b)
	return n.Mod(n, prime)
}

// edges draws elements whose carries run as far as they can, in either radix.
type edges struct{ *rand.Rand }

func newEdges() edges { return edges{rand.New(rand.NewPCG(3, 4))} }

func (r edges) any() element {
	const ones = math.MaxUint64
	switch r.IntN(4) {
	case 0: // around 0, p, 2p and 2^256
		return []element{
			{r.Uint64N(40)},
			{ones - r.Uint64N(40), ones, ones, ones >> 1},
			{ones - r.Uint64N(40), ones, ones, ones},
		}[r.IntN(3)]
	case 1:
		return element{r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64()}
	}
	radix := []radix{elementRadix, {count: 5, bits: 52}}[r.IntN(2)]
	var l limbs
	for i := range l {
		l[i] = []uint64{0, 1, ones - 1, ones, ones}[r.IntN(5)]
	}
	return radix.join(l)
}

func (r edges) below255() element {
	e := r.any()
	e[3] &= math.MaxInt64
	return e
}

// fill sets each lane to a value of its own, and returns them.
func (p *path[E]) fill(e *E, draw func() element) []*big.Int {
	values := make([]*big.Int, p.lanes)
	for lane := range values {
		value := draw()
		p.set(e, lane, value)
		values[lane] = value.big()
	}
	return values
}

func (p *path[E]) expect(t *testing.T, what string, e *E, lane int, want *big.Int) {
	t.Helper()
	got := p.get(e, lane).field()
	if elementOf(&got).big().Cmp(new(big.Int).Mod(want, prime)) != 0 {
		t.Fatalf("%s in lane %d is %x, want %x", what, lane, elementOf(&got).big(), want)
	}
}

func TestMultiplyOnEdgeValues(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) { p.testMultiply(t) })
}

func (p *path[E]) testMultiply(t *testing.T) {
	random, work, tab := newEdges(), new(workspace[E]), new(table)
	for range 64 / p.lanes {
		for g := range tab.cubics {
			tab.cubics[g] = cubic{p.radix.split(random.below255()), p.radix.split(random.below255()), p.radix.split(random.below255())}
		}
		w, w2 := p.fill(&work.w, random.below255), p.fill(&work.w2, random.below255)
		running := p.fill(&work.products[0], random.any)
		p.multiply(work, tab)
		for g, k := range tab.cubics {
			a, b, c := p.radix.join(k.a).big(), p.radix.join(k.b).big(), p.radix.join(k.c).big()
			for lane := range p.lanes {
				d := sum(product(sum(w2[lane], a), sum(w[lane], b)), c)
				running[lane] = product(running[lane], d)
				p.expect(t, "D", &work.cubics[g], lane, d)
				p.expect(t, "the product", &work.products[g+1], lane, running[lane])
			}
		}
	}
}

func TestSiftOnEdgeValues(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) { p.testSift(t) })
}

func (p *path[E]) testSift(t *testing.T) {
	random, work, tab := newEdges(), new(workspace[E]), new(table)
	f := newFilter(compile(t, "vanity"))
	f.last = math.MaxUint32
	for i := range f.cells {
		f.cells[i] = random.Uint32()
	}
	var rho []*big.Int
	for turn := range 20_000 / p.lanes {
		if turn%32 == 0 {
			rho = p.fill(&work.rho[0], random.below255)
			p.multiply(work, tab)
		}
		s := &tab.sieves[0]
		var alpha, beta [len(s.alpha)]*big.Int
		for i := range alpha {
			a, b := random.any().field(), random.any().field()
			s.alpha[i], s.beta[i] = p.radix.weight(&a), p.radix.weight(&b)
			alpha[i], beta[i] = elementOf(&a).big(), elementOf(&b).big()
		}
		for k := range s.minusC {
			s.minusC[k] = p.radix.split(random.below255())
		}
		w := p.fill(&work.w, random.below255)
		inverse, before, d := p.fill(&work.inverse, random.any), p.fill(&work.products[0], random.any), p.fill(&work.cubics[0], random.any)

		_, passed := p.sift(work, tab, f, 1)

		for lane := range p.lanes {
			p.expect(t, "the inverse", &work.inverse, lane, product(inverse[lane], d[lane]))
			u := []*big.Int{product(inverse[lane], before[lane])}
			for k, minusC := range s.minusC {
				u = append(u, product(u[k], sum(w[lane], p.radix.join(minusC).big())))
			}
			p.expect(t, "u", &work.u[0], lane, u[0])
			next := 0
			for pair := range groupPairs {
				even, odd := new(big.Int), new(big.Int)
				for _, uk := range u[pair:] {
					even.Add(even, product(uk, alpha[next]))
					odd.Add(odd, product(product(uk, rho[lane]), beta[next]))
					next++
				}
				for minus, y := range []*big.Int{sum(even, odd), new(big.Int).Sub(even, odd)} {
					key := 2*(pair*p.lanes+lane) + minus
					got := work.values[key]
					if off := int32(got + f.start - filterValue(y)); off < -slack || off > slack {
						t.Fatalf("the filter value of pair %d in lane %d is off by %d", pair, lane, off)
					}
					if bit := passed >> key & 1; bit != f.passes(got) {
						t.Fatalf("pair %d in lane %d is marked %d for the value %#x", pair, lane, bit, got)
					}
				}
			}
		}
	}
}

var overFilter = new(big.Int).ModInverse(power(walk.FilterBits), prime)

// filterValue returns the top 32 bits of (y / 2^FilterBits mod p) / p.
func filterValue(y *big.Int) uint32 {
	n := product(y, overFilter)
	return uint32(n.Div(n.Lsh(n, 32), prime).Uint64())
}
