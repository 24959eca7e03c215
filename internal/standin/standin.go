// Package standin builds a stand-in for NVIDIA's driver library that runs the kernel's own source
// on the CPU, so that tests reach the CUDA engine without a GPU. The environment steers it:
//
//	STANDIN_DEVICES        how many cards there are (1)
//	STANDIN_CAPABILITY     their compute capability, as 10·major + minor (50)
//	STANDIN_MEMORY_MIB     the memory of each (56)
//	STANDIN_CUDA_VERSION   the driver's, as 1000·major + 10·minor (12000)
//	STANDIN_DEVICE_NODE    a file that must open for reading and writing, or there is no device
//	STANDIN_FAULTY_DEVICE  a card whose launches fail, after STANDIN_FAULT_AFTER good ones (0)
//	STANDIN_BLIND_DEVICE   a card whose launches find nothing
package standin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Build returns a folder for LD_LIBRARY_PATH that holds libcuda.so.1 and its kernels. It is cached
// under the hash of its sources; the files in it belong together.
func Build(t testing.TB) string {
	t.Helper()
	folder, err := build()
	if err != nil {
		t.Fatalf("building the stand-in driver: %v", err)
	}
	return folder
}

func build() (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	source := filepath.Join(filepath.Dir(thisFile), "src")
	kernel := filepath.Join(filepath.Dir(thisFile), "..", "..", "cuda", "kernel")
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum, err := hashFiles(source+"/*", kernel+"/*", thisFile)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "onionctl", fmt.Sprintf("standin-%x", sum[:8]))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}

	staged := fmt.Sprintf("%s.%d", folder, os.Getpid())
	if err := os.MkdirAll(staged, 0o755); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staged) }() // gone already, unless the build failed or lost a race
	// The stand-in's folder comes first, so that its intrinsics are the ones included.
	common := []string{"-std=c++17", "-O3", "-fno-strict-aliasing", "-shared", "-fPIC", "-pthread",
		"-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", "-I", source, "-I", kernel}
	module := []string{"-fno-semantic-interposition", "-x", "c++", kernel + "/walk.cu", "-x", "none", "libcuda.so.1", "-Wl,-rpath,$ORIGIN"}
	for _, args := range [][]string{
		{"-o", "libcuda.so.1", "-Wl,-soname,libcuda.so.1", source + "/driver.cc", source + "/grid.cc", "-ldl"},
		append([]string{"-o", "sm_50.so", "-DCAPABILITY=50"}, module...),
		append([]string{"-o", "sm_80.so", "-DCAPABILITY=80"}, module...),
		append([]string{"-o", "sm_90.so", "-DCAPABILITY=90"}, module...),
	} {
		compiler := exec.Command("g++", slices.Concat(common, args)...)
		compiler.Dir = staged
		if output, err := compiler.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
	}
	if err := os.Rename(staged, folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return folder, nil
}

func hashFiles(globs ...string) ([]byte, error) {
	hash := sha256.New()
	for _, glob := range globs {
		paths, err := filepath.Glob(glob)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			hash.Write(content)
		}
	}
	return hash.Sum(nil), nil
}
