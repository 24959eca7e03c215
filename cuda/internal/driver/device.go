package driver

import (
	"errors"
	"runtime"
	"unsafe"
)

// Device is a card.
type Device struct {
	Name            string
	Multiprocessors int
	Capability      int // 10·major + minor
	handle          uintptr
}

// Describe returns the device with this number, without using it.
func Describe(number int) (Device, error) {
	const multiprocessorCount, capabilityMajor, capabilityMinor = 16, 75, 76
	var handle, multiprocessors, major, minor int32
	if err := call("cuDeviceGet", uintptr(unsafe.Pointer(&handle)), uintptr(number)); err != nil {
		return Device{}, err
	}
	d, name := Device{handle: uintptr(handle)}, make([]byte, 256)
	err := errors.Join(
		call("cuDeviceGetName", uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)-1), d.handle),
		call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&multiprocessors)), multiprocessorCount, d.handle),
		call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&major)), capabilityMajor, d.handle),
		call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&minor)), capabilityMinor, d.handle),
	)
	d.Name, d.Multiprocessors, d.Capability = goString(&name[0]), int(multiprocessors), int(10*major+minor)
	return d, err
}

// Context owns the memory and modules on a device. All that touches them must run inside Do.
type Context struct{ handle uintptr }

// NewContext starts to use the device.
func (d Device) NewContext() (*Context, error) {
	const sleepWhileWaiting = 4 // the default spins on a core
	c := &Context{}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := call("cuCtxCreate_v2", uintptr(unsafe.Pointer(&c.handle)), sleepWhileWaiting, d.handle); err != nil {
		return nil, err
	}
	return c, call("cuCtxSetCurrent", 0)
}

// Do runs work on one thread with the context current there.
func (c *Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := call("cuCtxSetCurrent", c.handle); err != nil {
		return err
	}
	return work()
}

// Close frees all that the context owns.
func (c *Context) Close() error { return call("cuCtxDestroy_v2", c.handle) }
