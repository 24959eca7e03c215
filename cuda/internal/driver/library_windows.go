package driver

import "golang.org/x/sys/windows"

// Only from System32, so that a file in the current folder cannot pose as the driver.
func openLibrary() (uintptr, error) {
	handle, err := windows.LoadLibraryEx("nvcuda.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(handle), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}

func goString(text *byte) string { return windows.BytePtrToString(text) }
