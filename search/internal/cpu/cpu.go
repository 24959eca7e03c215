// Package cpu runs the paired walk on the host's processor, one engine a thread.
//
// An engine steps the centres and checks candidates exactly. The work for each key is left to a
// path: three loops, written for AVX-512 IFMA and for MULX by the program in gen, and in plain Go.
package cpu

import (
	"slices"

	"github.com/onionctl/onionctl/internal/walk"
)

// Open returns one engine for each thread, on the fastest path that this processor has.
// GODEBUG=cpu.avx512ifma=off and cpu.adx=off hide the faster ones.
func Open(threads int) []walk.Engine {
	return paths[slices.IndexFunc(paths, opener.usable)].open(threads)
}

// opener is a path of any element type.
type opener interface {
	usable() bool
	open(threads int) []walk.Engine
}
