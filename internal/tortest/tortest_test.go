//go:build linux

package tortest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const crashVariable = "ONIONTEST_CRASH"

func TestNothingOutlivesAPanic(t *testing.T) {
	RequireRoot(t)
	if os.Getenv(crashVariable) != "" {
		c := Boot(t, nil)
		fmt.Println(c.dir, c.Namespace.path, "/proc/"+c.leader+"/root")
		go panic("no cleanup runs after a panic outside the test's goroutine")
		select {}
	}
	crash := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	crash.Env = append(os.Environ(), crashVariable+"=1")
	printed, err := output(crash)
	left := strings.Fields(printed)
	if err == nil || len(left) != 3 {
		t.Fatalf("want a panic after three paths, got %q, %v", printed, err)
	}
	Eventually(t, func() error {
		for _, pattern := range append(left, "/sys/fs/cgroup/"+nameOf(left[0]), "/sys/fs/cgroup/*/"+nameOf(left[0])) {
			if found, _ := filepath.Glob(pattern); found != nil {
				return fmt.Errorf("%s is left", found)
			}
		}
		return nil
	})
}
