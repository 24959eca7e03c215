package walk

import (
	"errors"
	"math/big"
	"slices"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// MaxOffsetBits bounds an offset: far above any walk, and so far below the scalar's 251 free bits
// that the sum all but never leaves clamped form.
const MaxOffsetBits = 192

// Steps returns n·8B, for 0 ≤ n < 2^MaxOffsetBits.
func Steps(n *big.Int) *edwards25519.Point { return timesBase(new(big.Int).Lsh(n, 3)) }

// halfSteps returns n·4B.
func halfSteps(n uint64) *edwards25519.Point {
	return timesBase(new(big.Int).Lsh(new(big.Int).SetUint64(n), 2))
}

func timesBase(n *big.Int) *edwards25519.Point {
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(littleEndian(n, 64)) // fails on the length alone
	return new(edwards25519.Point).ScalarBaseMult(scalar)
}

// KeyAt returns the public key base + offset·8B.
func KeyAt(base *edwards25519.Point, offset *big.Int) [32]byte {
	return [32]byte(new(edwards25519.Point).Add(base, Steps(offset)).Bytes())
}

// ParsePoint decodes a point that came from outside. It refuses the identity and anything outside
// the prime-order group, where a denominator of the walk could be zero.
func ParsePoint(encoded []byte) (*edwards25519.Point, error) {
	point, err := new(edwards25519.Point).SetBytes(encoded)
	if err != nil {
		return nil, errors.New("not a point of the Ed25519 curve")
	}
	identity := edwards25519.NewIdentityPoint()
	one, _ := edwards25519.NewScalar().SetCanonicalBytes(littleEndian(big.NewInt(1), 32))
	// −1 is the group's order less one, so this is order·point.
	multiple := new(edwards25519.Point).VarTimeDoubleScalarBaseMult(one.Negate(one), point, edwards25519.NewScalar())
	if point.Equal(identity) == 1 || multiple.Add(multiple, point).Equal(identity) == 0 {
		return nil, errors.New("the point is the identity or lies outside the prime-order group")
	}
	return point, nil
}

// Affine returns a point's x and y.
func Affine(point *edwards25519.Point) (x, y *field.Element) {
	x, y, z, _ := point.ExtendedCoordinates()
	z.Invert(z)
	return x.Multiply(x, z), y.Multiply(y, z)
}

func littleEndian(n *big.Int, size int) []byte {
	bytes := n.FillBytes(make([]byte, size))
	slices.Reverse(bytes)
	return bytes
}
