package secret

import (
	"errors"

	"golang.org/x/sys/unix"
)

func lockedSlab() []byte {
	slab, err := unix.Mmap(-1, 0, slabSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic("secret: out of memory: " + err.Error())
	}
	// Both may be refused (RLIMIT_MEMLOCK, a sandbox), and the memory is still the best to be had.
	_ = unix.Mlock(slab)
	_ = unix.Madvise(slab, unix.MADV_DONTDUMP)
	return slab
}

// ForbidCoreDumps also covers the short-lived copies that arithmetic leaves on the stack.
func ForbidCoreDumps() error {
	return errors.Join(
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		// A core_pattern that pipes to a collector ignores the limit.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
}
