package driver

import (
	"runtime"
	"unsafe"
)

// Module is compiled device code.
type Module uintptr

// Kernel is a function of a module.
type Kernel uintptr

// Load has the driver compile PTX, or take it from its cache.
func Load(ptx string) (Module, error) {
	var m Module
	err := call("cuModuleLoadData", uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(cString(ptx))))
	return m, err
}

// Global returns the address of a variable.
func (m Module) Global(name string) (Pointer, error) {
	var p Pointer
	err := call("cuModuleGetGlobal_v2", uintptr(unsafe.Pointer(&p)), 0, uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return p, err
}

// Kernel finds a function.
func (m Module) Kernel(name string) (Kernel, error) {
	var k Kernel
	err := call("cuModuleGetFunction", uintptr(unsafe.Pointer(&k)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return k, err
}

// AllowShared lets the kernel's launches ask for this much dynamic shared memory.
func (k Kernel) AllowShared(bytes int) error {
	const maxDynamicSharedSize = 8
	return call("cuFuncSetAttribute", uintptr(k), maxDynamicSharedSize, uintptr(bytes))
}

// Run launches a kernel of one argument, and waits for it.
func Run[T any](k Kernel, blocks, threads, sharedBytes int, argument T) error {
	// The driver reads the argument through a pointer to a pointer.
	var pins runtime.Pinner
	defer pins.Unpin()
	arguments := []*T{&argument}
	pins.Pin(arguments[0])
	err := call("cuLaunchKernel", uintptr(k), uintptr(blocks), 1, 1, uintptr(threads), 1, 1, uintptr(sharedBytes), 0,
		uintptr(unsafe.Pointer(&arguments[0])), 0)
	if err != nil {
		return err
	}
	return call("cuCtxSynchronize")
}
