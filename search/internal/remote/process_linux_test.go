package remote

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func startScript(t *testing.T, script string, as *account) (*process, *bufio.Reader) {
	t.Helper()
	p, err := startProcess(command{words: []string{"sh", "-c", script}}, as, io.Discard, 50*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.stop() })
	return p, bufio.NewReader(p.stdout)
}

func TestStopEndsAStubbornWorkerAndItsChildren(t *testing.T) {
	p, stdout := startScript(t, "trap '' TERM HUP PIPE; sleep 600 & echo $!; wait", nil)
	child, err := stdout.ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	if status := p.stop().String(); status != "signal: killed" {
		t.Errorf("the worker ended with %s", status)
	}
	new(book).await(t, "the child to end", func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(child) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestWorkerUserGetsNothingOfRoot(t *testing.T) {
	as, err := findAccount("nobody")
	if os.Geteuid() != 0 {
		if err == nil || !strings.Contains(err.Error(), "only root") {
			t.Errorf("got %v", err)
		}
		return
	} else if err != nil {
		t.Fatal(err)
	}
	t.Setenv("ROOT_TOKEN", "leaked")
	_, stdout := startScript(t, `echo $(id -un) $(id -G) $USER $HOME $ROOT_TOKEN`, as)
	if got, _ := stdout.ReadString('\n'); got != "nobody 65534 nobody /nonexistent\n" {
		t.Errorf("the worker sees %q", got)
	}
}
