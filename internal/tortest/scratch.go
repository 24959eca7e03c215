//go:build linux

package tortest

import (
	_ "embed" // for the janitor
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

//go:embed janitor.sh
var janitorScript string

// janitorInput is never closed: the janitor acts when the kernel closes it for us.
var janitorInput io.WriteCloser //nolint:unused // held so that the garbage collector does not close it

// scratch returns the folder of this test binary.
var scratch = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "tortest")
	if err != nil {
		return "", err
	}
	janitor := exec.Command("bash", "-c", janitorScript, "janitor", dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of Ctrl-C's reach
	if janitorInput, err = janitor.StdinPipe(); err != nil {
		return "", err
	}
	if err := janitor.Start(); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
})

var dirCount atomic.Int64

func newDir() (string, error) {
	parent, err := scratch()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, fmt.Sprint(dirCount.Add(1)))
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// nameOf turns a folder from newDir into a name that is unique on the machine and known to the janitor.
func nameOf(dir string) string {
	return filepath.Base(filepath.Dir(dir)) + "-" + filepath.Base(dir)
}

// Dir returns a new folder that lasts until the test binary exits. Unlike t.TempDir, every user
// can enter it, and its path leaves room for a socket's name.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := newDir()
	check(t, err)
	return dir
}
