//go:build linux

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHangupUnderNohup(t *testing.T) {
	cmd := exec.Command("nohup", "onionctl", "search", "--engine=cpu", "--threads=1", "-o", t.TempDir(), "neverfound2222")
	pipe, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	stderr := bufio.NewReader(pipe)
	_, err = stderr.ReadString('\n') // by its first line it has subscribed
	must(t, err)
	must(t, cmd.Process.Signal(syscall.SIGHUP))
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	said, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); !strings.Contains(string(said), "error: terminated") {
		t.Errorf("want the search to last until SIGTERM, got %v:\n%s", err, said)
	}
}

func TestSecondInterruptKills(t *testing.T) {
	// The read of a configuration heeds no context, and from a pipe it never ends.
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	cmd := exec.Command("env", "--default-signal=INT", "onionctl", "check", "-c", path)
	must(t, cmd.Start())
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer pipe.Close()
	go func() {
		for range 1000 {
			if cmd.Process.Signal(os.Interrupt) != nil {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
		_ = pipe.Close() // lets a program that would not die end, and the test fail
	}()
	if err := cmd.Wait(); err == nil || err.Error() != "signal: interrupt" {
		t.Errorf("want death by SIGINT, got %v", err)
	}
}

func TestApplySurvivesAClosedPipe(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	must(t, r.Close())
	cmd := exec.Command("onionctl", "apply", "-c", filepath.Join(t.TempDir(), "missing.yaml"))
	cmd.Stderr = w
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("want exit status 2, got %v", err)
	}
}
