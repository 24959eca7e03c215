//go:build linux

package tortest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Found before any test can change the working directory, and a test binary starts in its package.
var startDir, startDirErr = os.Getwd()

var checkout = sync.OnceValues(func() (string, error) {
	if startDirErr != nil {
		return "", startDirErr
	}
	gomod, err := output(exec.Command("go", "-C", startDir, "env", "GOMOD"))
	if err != nil {
		return "", err
	}
	// "go test" keeps a result until a file changes that the test itself looked at. Without this
	// walk it would miss the sources that only a build started by the test reads.
	top := filepath.Dir(gomod)
	return top, filepath.WalkDir(top, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
})

// Checkout returns the top folder of the source tree.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := checkout()
	check(t, err)
	return dir
}

var binary = sync.OnceValues(func() (string, error) {
	source, err := checkout()
	if err != nil {
		return "", err
	}
	dir, err := newDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "onionctl")
	build := exec.Command("go", "-C", source, "build", "-trimpath", "-buildvcs=false", "-o", path, "./cmd/onionctl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o755)
})

// Binary returns the path of onionctl, which is built once and which every user may run.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	check(t, err)
	return path
}
