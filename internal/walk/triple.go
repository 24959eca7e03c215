package walk

import "filippo.io/edwards25519/field"

// TripleWeights is the number of ways to choose j ≤ k from three.
const TripleWeights = 6

// Triple lets three pairs share one denominator, at nine multiplications for six keys.
//
// With w = y², that denominator is D = (w² + A)·(w + B) + C. Let u[0] = −y/D and
// u[k+1] = u[k]·(w + MinusC[k]). Then pair j's Alpha·u is the sum, over k ≥ j, of a weight times u[k];
// the weights stand in order of j and then of k. The same holds for Beta·v.
type Triple struct {
	A, B, C     field.Element
	MinusC      [2]field.Element
	Alpha, Beta [TripleWeights]field.Element
}

// NewTriple joins three entries of the table.
func NewTriple(entries [3]Entry) *Triple {
	t := &Triple{}
	var s1, s3, product field.Element
	c0, c1, c2 := &entries[0].C, &entries[1].C, &entries[2].C

	// D = w³ − s₁·w² + s₂·w − s₃ = (w² + s₂)·(w − s₁) + s₁·s₂ − s₃, in the symmetric functions of the three C.
	s1.Add(c0, c1)
	s3.Multiply(product.Multiply(c0, c1), c2)
	t.A.Add(&product, t.A.Multiply(&s1, c2))
	t.B.Negate(s1.Add(&s1, c2))
	t.C.Subtract(t.C.Multiply(&s1, &t.A), &s3)
	t.MinusC[0].Negate(c0)
	t.MinusC[1].Negate(c1)

	// Newton's form of partial fractions: u[k] counts towards y/(Cⱼ − w) with every Cⱼ − Cₘ, m > k.
	next := 0
	for j, entry := range entries {
		for k := j; k < len(entries); k++ {
			scale := new(field.Element).One()
			for _, later := range entries[k+1:] {
				scale.Multiply(scale, product.Subtract(&entry.C, &later.C))
			}
			t.Alpha[next].Multiply(scale, &entry.Alpha)
			t.Beta[next].Multiply(scale, &entry.Beta)
			next++
		}
	}
	return t
}
