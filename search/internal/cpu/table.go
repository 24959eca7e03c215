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

// quotients holds what divide needs of a walk.Triple.
type quotients struct {
	minusC      [groupPairs - 1]limbs // below 2^255
	alpha, beta [walk.TripleWeights]weight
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
		triple := walk.NewTriple([groupPairs]walk.Entry(t.entries[g*groupPairs:]))
		t.cubics[g] = cubic{r.constant(&triple.A), r.constant(&triple.B), r.constant(&triple.C)}
		q := &t.quotients[g]
		for k := range q.minusC {
			q.minusC[k] = r.constant(&triple.MinusC[k])
		}
		for i := range q.alpha {
			q.alpha[i], q.beta[i] = r.weight(&triple.Alpha[i]), r.weight(&triple.Beta[i])
		}
	}
	return t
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
