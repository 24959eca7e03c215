// Package secret hands out memory for secret keys: outside Go's heap, so that it is never copied,
// locked against swapping where the system allows it, and left out of core dumps.
package secret

import (
	"crypto/rand"
	"sync"
)

// Size is the room in one Buffer: Tor's secret key file fits.
const Size = 96

const slabSize = 16 << 10

// Buffer is zeroed memory for one secret. It formats as a placeholder, whatever the verb.
type Buffer struct {
	// A function hides the bytes from fmt and encoding/json even inside an unexported field.
	bytes func() *[Size]byte
}

var pool struct {
	sync.Mutex
	free []*[Size]byte
}

// New returns a zeroed buffer. Wipe it after use.
func New() *Buffer {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.free) == 0 {
		for slab := lockedSlab(); len(slab) >= Size; slab = slab[Size:] {
			pool.free = append(pool.free, (*[Size]byte)(slab))
		}
	}
	slot := pool.free[len(pool.free)-1]
	pool.free = pool.free[:len(pool.free)-1]
	return &Buffer{func() *[Size]byte { return slot }}
}

// NewScalar returns a buffer whose first 32 bytes are a random Ed25519 scalar in clamped form.
func NewScalar() *Buffer {
	b := New()
	scalar := b.Bytes()[:32]
	_, _ = rand.Read(scalar) // never fails
	scalar[0] &= 0xf8
	scalar[31] = scalar[31]&0x3f | 0x40
	return b
}

// Bytes returns the memory itself. It panics after Wipe, so that zeros never pass for a key.
func (b *Buffer) Bytes() []byte {
	if b.bytes == nil {
		panic("secret: use of a wiped buffer")
	}
	return b.bytes()[:]
}

// Wipe zeroes the memory and gives it back. A second call does nothing.
func (b *Buffer) Wipe() {
	if b.bytes == nil {
		return
	}
	slot := b.bytes()
	b.bytes = nil
	clear(slot[:])
	pool.Lock()
	defer pool.Unlock()
	pool.free = append(pool.free, slot)
}
