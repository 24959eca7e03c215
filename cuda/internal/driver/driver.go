// Package driver calls the CUDA driver, which it opens at run time without cgo.
package driver

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// ErrMissing means that the driver's library could not be opened.
var ErrMissing = errors.New("no NVIDIA driver is installed")

// Status is a result of the driver other than success.
type Status uint32

// The results that callers tell apart.
const (
	OutOfMemory Status = 2
	NoDevice    Status = 100
)

func (s Status) Error() string {
	var name *byte
	if invoke("cuGetErrorName", uintptr(s), uintptr(unsafe.Pointer(&name))) != nil || name == nil {
		return fmt.Sprintf("CUDA error %d", uint32(s))
	}
	return goString(name)
}

var library = sync.OnceValues(openLibrary)

//go:uintptrescapes
func invoke(name string, args ...uintptr) error {
	handle, err := library()
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrMissing, err)
	}
	function, err := findSymbol(handle, name)
	if err != nil {
		return err
	}
	if status, _, _ := purego.SyscallN(function, args...); uint32(status) != 0 {
		return Status(status)
	}
	return nil
}

// call is invoke with the function's name in its error.
//
//go:uintptrescapes
func call(name string, args ...uintptr) error {
	err := invoke(name, args...)
	if _, ok := errors.AsType[Status](err); ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

// Version returns the newest CUDA that the driver supports, as 1000·major + 10·minor.
func Version() (int, error) {
	var version int32
	err := call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	return int(version), err
}

// Init starts the driver and returns the number of devices.
func Init() (int, error) {
	if err := call("cuInit", 0); err != nil {
		return 0, err
	}
	var count int32
	err := call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count)))
	return int(count), err
}

func cString(text string) *byte { return &append([]byte(text), 0)[0] }
