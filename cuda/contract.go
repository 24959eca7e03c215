package cuda

import (
	"structs"
	"unsafe"

	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/cuda/internal/driver"
)

// The memory that host and kernel share. kernel/contract.h is the twin of this file: it says what
// the fields mean, and asserts the same numbers.

type element [32]byte // little-endian

func elementOf(e *field.Element) element { return element(e.Bytes()) }

type point struct {
	_          structs.HostLayout
	x, y, z, t element
}

type addend struct {
	_         structs.HostLayout
	x, y, dxy element
}

type pair struct {
	_                  structs.HostLayout
	gamma, alpha, beta element
}

type scalarStep struct {
	_           structs.HostLayout
	a, b, c     element
	minusC      [2]element
	alpha, beta [6][9]uint32
}

type hit struct {
	_      structs.HostLayout
	offset uint64
	start  uint32
	_      uint32
}

// hitsHeader precedes the list of hits.
type hitsHeader struct {
	_           structs.HostLayout
	count, room uint32
}

type geometry struct {
	_                                            structs.HostLayout
	threads, lanes, groupsPerStep, pairsPerGroup uint32
	blockBytes, stepBytes, tableBytes            uint32
	sharedBytes, batchBytes                      uint32
}

const (
	filterBelow = 54
	filterAbove = 256 + 27
	coarseWords = 1 << 13
)

type batch struct {
	_                                      structs.HostLayout
	starts, addends, pairs, table, scratch driver.Pointer
	coarse, fine, automaton, hits          driver.Pointer
	span                                   uint64
	steps, target                          uint32
}

// Each line compiles only if the size or offset on its right is the number on its left.
var (
	_ [32]byte  = [unsafe.Sizeof(element{})]byte{}
	_ [128]byte = [unsafe.Sizeof(point{})]byte{}
	_ [96]byte  = [unsafe.Sizeof(addend{})]byte{}
	_ [96]byte  = [unsafe.Sizeof(pair{})]byte{}
	_ [592]byte = [unsafe.Sizeof(scalarStep{})]byte{}
	_ [96]byte  = [unsafe.Offsetof(scalarStep{}.minusC)]byte{}
	_ [160]byte = [unsafe.Offsetof(scalarStep{}.alpha)]byte{}
	_ [376]byte = [unsafe.Offsetof(scalarStep{}.beta)]byte{}
	_ [16]byte  = [unsafe.Sizeof(hit{})]byte{}
	_ [8]byte   = [unsafe.Offsetof(hit{}.start)]byte{}
	_ [4]byte   = [unsafe.Offsetof(hitsHeader{}.room)]byte{}
	_ [8]byte   = [unsafe.Sizeof(hitsHeader{})]byte{}
	_ [36]byte  = [unsafe.Sizeof(geometry{})]byte{}
	_ [16]byte  = [unsafe.Offsetof(geometry{}.blockBytes)]byte{}
	_ [32]byte  = [unsafe.Offsetof(geometry{}.batchBytes)]byte{}
	_ [8]byte   = [unsafe.Offsetof(batch{}.addends)]byte{}
	_ [16]byte  = [unsafe.Offsetof(batch{}.pairs)]byte{}
	_ [24]byte  = [unsafe.Offsetof(batch{}.table)]byte{}
	_ [32]byte  = [unsafe.Offsetof(batch{}.scratch)]byte{}
	_ [40]byte  = [unsafe.Offsetof(batch{}.coarse)]byte{}
	_ [48]byte  = [unsafe.Offsetof(batch{}.fine)]byte{}
	_ [56]byte  = [unsafe.Offsetof(batch{}.automaton)]byte{}
	_ [64]byte  = [unsafe.Offsetof(batch{}.hits)]byte{}
	_ [72]byte  = [unsafe.Offsetof(batch{}.span)]byte{}
	_ [80]byte  = [unsafe.Offsetof(batch{}.steps)]byte{}
	_ [84]byte  = [unsafe.Offsetof(batch{}.target)]byte{}
	_ [88]byte  = [unsafe.Sizeof(batch{})]byte{}
)
