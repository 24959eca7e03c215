package cpu

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"unsafe"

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

func elementOfBig(n *big.Int) (e element) {
	for i := range e {
		e[i] = new(big.Int).And(new(big.Int).Rsh(n, 64*uint(i)), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	}
	return e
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

func (r edges) nonzero() element {
	for {
		if e := r.any(); new(big.Int).Mod(e.big(), prime).Sign() != 0 {
			return e
		}
	}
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

// words returns the filter values that divide left for a group, two a word.
func (p *path[E]) words(work *workspace[E], group int) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(&work.cubics[group])), groupPairs*p.lanes)
}

func TestDivideOnEdgeValues(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) { p.testDivide(t) })
}

func (p *path[E]) testDivide(t *testing.T) {
	random, work, tab := newEdges(), new(workspace[E]), new(table)
	var constants [groups]plainQuotients
	for g := range constants {
		constants[g], tab.quotients[g] = random.quotients(p.radix)
	}
	for range 32 / p.lanes {
		f := &filter{start: random.Uint32()}
		w, rho := p.fill(&work.w, random.below255), p.fill(&work.rho[0], random.below255)
		p.multiply(work, tab) // for the multiples of rho

		// Each D takes the inverse from one edge value to the next.
		var u0 [groups][]*big.Int
		inverse := p.fill(&work.inverse, random.nonzero)
		for g := groups - 1; g >= 0; g-- {
			u0[g] = p.fill(&work.products[g], random.any)
			for lane, before := range inverse {
				u0[g][lane], inverse[lane] = product(before, u0[g][lane]), random.nonzero().big()
				p.set(&work.cubics[g], lane, elementOfBig(product(inverse[lane], new(big.Int).ModInverse(before, prime))))
			}
		}

		p.divide(work, tab, f)

		for g := range groups {
			for lane, u := range u0[g] {
				p.expect(t, "u", &work.products[g], lane, u)
				for key, y := range constants[g].keys(u, w[lane], rho[lane]) {
					got := uint32(p.words(work, g)[key/2*p.lanes+lane]>>(key%2*32)) + f.start
					if off := int32(got - filterValue(y)); off < -slack || off > slack {
						t.Fatalf("the filter value of key %d of group %d in lane %d is off by %d", key, g, lane, off)
					}
				}
			}
		}
	}
}

type plainQuotients struct {
	minusC, alpha, beta []*big.Int
}

func (r edges) quotients(in radix) (plain plainQuotients, q quotients) {
	for k := range q.minusC {
		e := r.below255()
		plain.minusC, q.minusC[k] = append(plain.minusC, e.big()), in.split(e)
	}
	for i := range q.alpha {
		a, b := r.any().field(), r.any().field()
		plain.alpha, q.alpha[i] = append(plain.alpha, elementOf(&a).big()), in.weight(&a)
		plain.beta, q.beta[i] = append(plain.beta, elementOf(&b).big()), in.weight(&b)
	}
	return plain, q
}

// keys returns the y of each pair, plus before minus.
func (q plainQuotients) keys(u0, w, rho *big.Int) (ys []*big.Int) {
	u := []*big.Int{u0}
	for k, minusC := range q.minusC {
		u = append(u, product(u[k], sum(w, minusC)))
	}
	next := 0
	for pair := range groupPairs {
		even, odd := new(big.Int), new(big.Int)
		for _, uk := range u[pair:] {
			even.Add(even, product(uk, q.alpha[next]))
			odd.Add(odd, product(product(uk, rho), q.beta[next]))
			next++
		}
		ys = append(ys, sum(even, odd), new(big.Int).Sub(even, odd))
	}
	return ys
}

func TestSiftAgreesWithTheFilter(t *testing.T) {
	eachPath(t, func(t *testing.T, p testedPath) { p.testSift(t) })
}

func (p *path[E]) testSift(t *testing.T) {
	random, work := newEdges(), new(workspace[E])
	for _, patterns := range [][]string{{"vanity"}, randomPrefixes(1000), {"[a-m]"}} {
		f := newFilter(compile(t, patterns...))
		// About half of the groups get a value from an end of what passes.
		value := func() uint32 {
			if random.IntN(8*p.lanes) == 0 {
				return []uint32{0, f.last}[random.IntN(2)]
			}
			return random.Uint32()
		}
		var got, want candidates
		for g := range groups {
			got[g] = math.MaxUint64 // from an earlier round
			for i := range p.words(work, g) {
				plus, minus := value(), value()
				p.words(work, g)[i] = uint64(minus)<<32 | uint64(plus)
				want[g] |= (f.passes(plus) | f.passes(minus)<<1) << (2 * i)
			}
		}
		p.sift(work, f, &got)
		for g := range groups {
			if got[g] != want[g] {
				t.Fatalf("for %d patterns, group %d has the candidates %#x, want %#x", len(patterns), g, got[g], want[g])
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
