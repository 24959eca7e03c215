package cpu

import (
	"encoding/binary"
	"math/bits"

	"filippo.io/edwards25519/field"
)

// element is any number below 2^256, lowest word first, that stands for itself modulo p = 2^255 − 19.
type element [4]uint64

var elementRadix = radix{count: 4, bits: 64}

// elementOf returns a number below p.
func elementOf(f *field.Element) (e element) {
	bytes := f.Bytes()
	for i := range e {
		e[i] = binary.LittleEndian.Uint64(bytes[8*i:])
	}
	return e
}

func (e element) field() (f field.Element) {
	var bytes [32]byte
	for i, word := range e {
		binary.LittleEndian.PutUint64(bytes[8*i:], word)
	}
	_, _ = f.SetBytes(bytes[:]) // fails on the length alone, and drops bit 255
	if e[3]>>63 == 1 {
		f.Add(&f, new(field.Element).Mult32(one, 19))
	}
	return f
}

// add sets e to a + k, for a below 2^255 + 2^11 and k below 2^255.
func (e *element) add(a *element, k *limbs) {
	r0, carry := bits.Add64(a[0], k[0], 0)
	r1, carry := bits.Add64(a[1], k[1], carry)
	r2, carry := bits.Add64(a[2], k[2], carry)
	r3, carry := bits.Add64(a[3], k[3], carry)
	e[0], e[1], e[2], e[3] = r0+38*carry, r1, r2, r3 // what overflows leaves less than 2^11
}

// multiply sets e to a·b, below 2^255 + 2^11. It is unrolled by hand, as the compiler inlines no row.
func (e *element) multiply(a, b *element) {
	var r4, r5, r6, r7 uint64
	h0, r0 := bits.Mul64(a[0], b[0])
	h1, l1 := bits.Mul64(a[0], b[1])
	h2, l2 := bits.Mul64(a[0], b[2])
	h3, l3 := bits.Mul64(a[0], b[3])
	r1, c := bits.Add64(l1, h0, 0)
	r2, c := bits.Add64(l2, h1, c)
	r3, c := bits.Add64(l3, h2, c)
	r4, _ = bits.Add64(h3, 0, c)

	h0, l0 := bits.Mul64(a[1], b[0])
	h1, l1 = bits.Mul64(a[1], b[1])
	h2, l2 = bits.Mul64(a[1], b[2])
	h3, l3 = bits.Mul64(a[1], b[3])
	r1, c = bits.Add64(r1, l0, 0)
	r2, c = bits.Add64(r2, l1, c)
	r3, c = bits.Add64(r3, l2, c)
	r4, c = bits.Add64(r4, l3, c)
	r5, _ = bits.Add64(h3, 0, c)
	r2, c = bits.Add64(r2, h0, 0)
	r3, c = bits.Add64(r3, h1, c)
	r4, c = bits.Add64(r4, h2, c)
	r5, _ = bits.Add64(r5, 0, c)

	h0, l0 = bits.Mul64(a[2], b[0])
	h1, l1 = bits.Mul64(a[2], b[1])
	h2, l2 = bits.Mul64(a[2], b[2])
	h3, l3 = bits.Mul64(a[2], b[3])
	r2, c = bits.Add64(r2, l0, 0)
	r3, c = bits.Add64(r3, l1, c)
	r4, c = bits.Add64(r4, l2, c)
	r5, c = bits.Add64(r5, l3, c)
	r6, _ = bits.Add64(h3, 0, c)
	r3, c = bits.Add64(r3, h0, 0)
	r4, c = bits.Add64(r4, h1, c)
	r5, c = bits.Add64(r5, h2, c)
	r6, _ = bits.Add64(r6, 0, c)

	h0, l0 = bits.Mul64(a[3], b[0])
	h1, l1 = bits.Mul64(a[3], b[1])
	h2, l2 = bits.Mul64(a[3], b[2])
	h3, l3 = bits.Mul64(a[3], b[3])
	r3, c = bits.Add64(r3, l0, 0)
	r4, c = bits.Add64(r4, l1, c)
	r5, c = bits.Add64(r5, l2, c)
	r6, c = bits.Add64(r6, l3, c)
	r7, _ = bits.Add64(h3, 0, c)
	r4, c = bits.Add64(r4, h0, 0)
	r5, c = bits.Add64(r5, h1, c)
	r6, c = bits.Add64(r6, h2, c)
	r7, _ = bits.Add64(r7, 0, c)

	// 2^256 is 38, and 2^255 is 19.
	h0, l0 = bits.Mul64(r4, 38)
	h1, l1 = bits.Mul64(r5, 38)
	h2, l2 = bits.Mul64(r6, 38)
	h3, l3 = bits.Mul64(r7, 38)
	r0, c = bits.Add64(r0, l0, 0)
	r1, c = bits.Add64(r1, l1, c)
	r2, c = bits.Add64(r2, l2, c)
	r3, c = bits.Add64(r3, l3, c)
	r4, _ = bits.Add64(h3, 0, c)
	r1, c = bits.Add64(r1, h0, 0)
	r2, c = bits.Add64(r2, h1, c)
	r3, c = bits.Add64(r3, h2, c)
	r4, _ = bits.Add64(r4, 0, c)
	e[0], c = bits.Add64(r0, 19*(r4<<1|r3>>63), 0)
	e[1], c = bits.Add64(r1, 0, c)
	e[2], c = bits.Add64(r2, 0, c)
	e[3], _ = bits.Add64(r3&(1<<63-1), 0, c)
}

// weigh returns the filter value of k·e in 64 bits, less than 8 too small.
func (e *element) weigh(k *weight) uint64 {
	h0, _ := bits.Mul64(e[0], k[1])
	h1, _ := bits.Mul64(e[1], k[2])
	h2, _ := bits.Mul64(e[2], k[3])
	h3, _ := bits.Mul64(e[3], k[4])
	return h0 + h1 + h2 + h3 + e[0]*k[0] + e[1]*k[1] + e[2]*k[2] + e[3]*k[3]
}
