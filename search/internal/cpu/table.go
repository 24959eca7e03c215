package cpu

import (
	"math/big"

	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/walk"
)

// weight is the walk.Fraction of a constant k in words as wide as a path's limbs, highest first, and
// one word longer than an element. Limb i of u times words i and i+1 is its share of k·u's filter value.
type weight [maxLimbs + 1]uint64

// cubic gives a group's D as (w² + a)·(w + b) + c, which is one multiplication in place of two.
type cubic struct {
	a, b, c limbs // below 2^255
}

// quotients holds what divide needs for a group.
type quotients struct {
	minusC [groupPairs - 1]limbs // below 2^255
	// Pair j has a weight for each u[k] and v[k] with k ≥ j, in order of j and then of k.
	alpha, beta [groupPairs * (groupPairs + 1) / 2]weight
}

// table is the walk's table as one path reads it. All threads share it.
type table struct {
	cubics    [groups]cubic
	quotients [groups]quotients
	entries   []walk.Entry
}

func (r radix) table() *table {
	t := &table{entries: walk.Table(shape.Pairs)}
	for g := range groups {
		group := t.entries[g*groupPairs:][:groupPairs]
		t.cubics[g], t.quotients[g] = r.cubic(group), r.quotients(group)
	}
	return t
}

// cubic rests on D = w³ − s₁·w² + s₂·w − s₃ = (w² + s₂)·(w − s₁) + s₁·s₂ − s₃, where s₁ to s₃ are
// the elementary symmetric functions of the three C.
func (r radix) cubic(group []walk.Entry) cubic {
	var s1, s2, s3, t field.Element
	c0, c1, c2 := &group[0].C, &group[1].C, &group[2].C
	s1.Add(c0, c1)
	t.Multiply(c0, c1)
	s3.Multiply(&t, c2)
	s2.Add(&t, s2.Multiply(&s1, c2))
	s1.Add(&s1, c2)
	t.Subtract(t.Multiply(&s1, &s2), &s3)
	return cubic{a: r.constant(&s2), b: r.constant(s1.Negate(&s1)), c: r.constant(&t)}
}

// quotients rests on Newton's form of partial fractions: y/(Cⱼ − w) is the sum, over k ≥ j, of u[k]
// times every Cⱼ − Cₘ with m > k.
func (r radix) quotients(group []walk.Entry) (q quotients) {
	var t field.Element
	for k := range q.minusC {
		q.minusC[k] = r.constant(t.Negate(&group[k].C))
	}
	next := 0
	for j, entry := range group {
		for k := j; k < groupPairs; k++ {
			scale := *one
			for _, later := range group[k+1:] {
				scale.Multiply(&scale, t.Subtract(&entry.C, &later.C))
			}
			q.alpha[next] = r.weight(t.Multiply(&scale, &entry.Alpha))
			q.beta[next] = r.weight(t.Multiply(&scale, &entry.Beta))
			next++
		}
	}
	return q
}

func (r radix) constant(k *field.Element) limbs { return r.split(elementOf(k)) }

func (r radix) weight(k *field.Element) (w weight) {
	fraction := walk.Fraction(k, 0, (r.count+1)*r.bits)
	mask, word := new(big.Int).SetUint64(r.mask()), new(big.Int)
	for i := range r.count + 1 {
		w[i] = word.And(word.Rsh(fraction, (r.count-i)*r.bits), mask).Uint64()
	}
	return w
}
