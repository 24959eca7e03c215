package search

import (
	"errors"
	"math/big"
	"slices"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/secret"
	"github.com/onionctl/onionctl/onion"
)

// secretBase is a clamped scalar a and its public point a·B. It yields at most one key: two keys
// from one base could be linked, and either would give the other away.
type secretBase struct {
	memory *secret.Buffer
	point  *edwards25519.Point
}

func newSecretBase() *secretBase {
	b := &secretBase{memory: secret.NewScalar()}
	b.derivePoint()
	return b
}

// restoreSecretBase copies the scalar of a base that was kept on disk.
func restoreSecretBase(scalar []byte) *secretBase {
	b := &secretBase{memory: secret.New()}
	copy(b.scalar(), scalar)
	b.derivePoint()
	return b
}

func (b *secretBase) derivePoint() {
	reduced, _ := edwards25519.NewScalar().SetBytesWithClamping(b.scalar()) // fails on the length alone
	defer reduced.Set(edwards25519.NewScalar())
	b.point = new(edwards25519.Point).ScalarBaseMult(reduced)
}

func (b *secretBase) scalar() []byte { return b.memory.Bytes()[:32] }

func (b *secretBase) wipe() { b.memory.Wipe() }

// finish turns the base into the key a + 8·offset, which must have the address that remote.CheckHit gave.
// The base is wiped either way.
func (b *secretBase) finish(offset *big.Int, want onion.Address) (*onion.SecretKey, error) {
	defer b.wipe()
	steps := new(big.Int).Lsh(offset, 3).FillBytes(make([]byte, 32))
	slices.Reverse(steps)
	a, carry := b.scalar(), uint(0)
	for i := range a {
		carry += uint(a[i]) + uint(steps[i])
		a[i], carry = byte(carry), carry>>8
	}
	key, err := onion.NewSecretKey(a)
	if err != nil {
		return nil, err
	}
	if key.Address() != want {
		key.Wipe()
		return nil, errors.New("the secret key does not give the address that was found; suspect this machine's memory")
	}
	return key, nil
}
