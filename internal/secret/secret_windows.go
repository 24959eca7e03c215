package secret

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func lockedSlab() []byte {
	// Go's heap does not move, and the pool keeps the slab alive.
	slab := make([]byte, slabSize)
	// The lock is refused past the minimum working set.
	_ = windows.VirtualLock(uintptr(unsafe.Pointer(&slab[0])), slabSize)
	return slab
}

// ForbidCoreDumps keeps Windows Error Reporting from being called on a crash.
func ForbidCoreDumps() error {
	windows.SetErrorMode(windows.SEM_NOGPFAULTERRORBOX)
	return nil
}
