package driver

import (
	"runtime"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

func openLibrary() (uintptr, error) {
	// The loader keeps the reason for a failure in the thread that asked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

func goString(text *byte) string { return unix.BytePtrToString(text) }
