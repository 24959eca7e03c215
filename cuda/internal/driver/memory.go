package driver

import "unsafe"

// Pointer is an address on the device.
type Pointer uint64

// FreeMemory returns the bytes that are free on the device.
func FreeMemory() (uint64, error) {
	var free, total uint64
	err := call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// Allocate returns uninitialised memory.
func Allocate(bytes uint64) (Pointer, error) {
	var p Pointer
	err := call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	return p, err
}

// Free gives memory back. The zero Pointer is nothing to free.
func (p Pointer) Free() error {
	if p == 0 {
		return nil
	}
	return call("cuMemFree_v2", uintptr(p))
}

// Bytes returns the size of a slice's content.
func Bytes[T any](values []T) uint64 { return uint64(len(values)) * uint64(unsafe.Sizeof(values[0])) }

// Upload copies one value or more to the device.
func Upload[T any](to Pointer, values []T) error {
	return call("cuMemcpyHtoD_v2", uintptr(to), uintptr(unsafe.Pointer(&values[0])), uintptr(Bytes(values)))
}

// Download copies one value or more from the device.
func Download[T any](values []T, from Pointer) error {
	return call("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(&values[0])), uintptr(from), uintptr(Bytes(values)))
}
