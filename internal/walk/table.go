package walk

import (
	"iter"
	"math/big"
	"slices"

	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/pattern"
)

// FilterBits is how many of y's low bits the truncated filter sees.
const FilterBits = pattern.HeadBits

var (
	prime      = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
	filterSize = big.NewInt(1 << FilterBits)
	overFilter = new(big.Int).ModInverse(filterSize, prime)
	over19     = uint32(new(big.Int).ModInverse(big.NewInt(19), filterSize).Uint64())
)

// D returns the curve's constant, −121665/121666.
func D() *field.Element {
	one := new(field.Element).One()
	d := new(field.Element).Invert(new(field.Element).Mult32(one, 121666))
	return d.Negate(d.Mult32(d, 121665))
}

// Entry holds the constants of one table point Q. For a centre P with u = y/(C − y²) and
// v = x·(1 + d·y²)/(C − y²), the y of P ± Q is Alpha·u ± Beta·v.
type Entry struct {
	C, Alpha, Beta field.Element
	OverC          field.Element
}

// Table returns the entries for Q = (2j+1)·4B, j < pairs.
func Table(pairs int) []Entry {
	xs, ys, zs := make([]field.Element, pairs), make([]field.Element, pairs), make([]field.Element, pairs)
	q, gap := halfSteps(1), halfSteps(2)
	for j := range pairs {
		x, y, z, _ := q.ExtendedCoordinates()
		xs[j], ys[j], zs[j] = *x, *y, *z
		q.Add(q, gap)
	}
	InvertAll(zs, make([]field.Element, pairs))

	table, cs := make([]Entry, pairs), make([]field.Element, pairs)
	d, one := D(), new(field.Element).One()
	for j := range table {
		xs[j].Multiply(&xs[j], &zs[j])
		ys[j].Multiply(&ys[j], &zs[j])
		table[j].OverC = *cs[j].Multiply(d, cs[j].Square(&xs[j]))
	}
	InvertAll(cs, zs)
	for j := range table {
		e := &table[j]
		e.C = cs[j]
		e.Alpha.Multiply(&ys[j], e.Alpha.Subtract(&e.C, one))
		e.Beta.Multiply(&xs[j], &e.C)
	}
	return table
}

// InvertAll inverts values in place, none of them zero, with one inversion. It overwrites as much of scratch.
func InvertAll(values, scratch []field.Element) {
	var product field.Element
	product.One()
	for i := range values {
		scratch[i] = product
		product.Multiply(&product, &values[i])
	}
	product.Invert(&product)
	for i, value := range slices.Backward(values) {
		values[i].Multiply(&scratch[i], &product)
		product.Multiply(&product, &value)
	}
}

// Fraction returns the first bits binary digits of (k·2^shift / 2^FilterBits mod p) / p. Multiplied
// by the limb of u that has weight 2^shift, and summed modulo 1, these give the filter value of k·u.
func Fraction(k *field.Element, shift, bits uint) *big.Int {
	bytes := k.Bytes()
	slices.Reverse(bytes)
	f := new(big.Int).SetBytes(bytes)
	f.Mod(f.Lsh(f.Mul(f, overFilter), shift), prime)
	return f.Div(f.Lsh(f, bits), prime)
}

// Targets yields, once each, the first FilterBits digits that the filter value of a matching key can have.
func Targets(set *pattern.Set) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for head := range set.Heads() {
			if !yield(head * over19 % (1 << FilterBits)) {
				return
			}
		}
	}
}
