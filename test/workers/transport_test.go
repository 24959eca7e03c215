//go:build linux

// Package workers tests the built command with workers behind real transports.
package workers

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// transport is a way to start a program on "another machine" inside a namespace.
type transport struct {
	ns          *tortest.Namespace
	environment []string
	prefix      string // of a worker's command
	flags       []string
}

func (tr transport) command(name string, args ...string) *exec.Cmd {
	cmd := tr.ns.Command(name, args...)
	cmd.Env = append(os.Environ(), tr.environment...)
	return cmd
}

func (tr transport) search(t *testing.T, worker string, args ...string) *exec.Cmd {
	return tr.command(tortest.Binary(t),
		slices.Concat([]string{"search", "--engine", "none", "--timeout", "5m", "--worker", strings.TrimSpace(tr.prefix + " " + worker)}, tr.flags, args)...)
}

// daemon runs a server until the test ends, and shows its log if the test failed.
func (tr transport) daemon(t *testing.T, name string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd := tr.command(name, args...)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // the status is that of the kill
		if content, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s logged:\n%s", name, content)
		}
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openDir returns a folder in which a worker of any user can write.
func openDir(t *testing.T) string {
	dir := tortest.Dir(t)
	must(t, os.Chmod(dir, 0o777))
	return dir
}

func (tr transport) survivesAKill(t *testing.T) {
	dir, keys := openDir(t), t.TempDir()
	script, err := os.ReadFile("testdata/killed-halfway.sh")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "worker"), script, 0o755))
	search := tr.search(t, fmt.Sprintf("%[1]s/worker %[1]s/killed 3 %s", dir, tortest.Binary(t)), "-n", "6", "-o", keys, "abc")
	var log strings.Builder
	search.Stderr = &log
	if err := search.Run(); err != nil || strings.Count(log.String(), "starting it again") != 1 {
		t.Fatalf("got %v, want success after one restart:\n%s", err, &log)
	}
	found, _ := filepath.Glob(filepath.Join(keys, "abc*.onion"))
	if len(found) != 6 {
		t.Fatalf("got the keys %s, want 6", found)
	}
	tortest.Output(t, exec.Command(tortest.Binary(t), append([]string{"verify"}, found...)...))
}

func (tr transport) stopsWithTheHost(t *testing.T, signal syscall.Signal) {
	dir := openDir(t)
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s/pid\nexec %s worker --threads 1\n", dir, tortest.Binary(t))
	must(t, os.WriteFile(filepath.Join(dir, "worker"), []byte(script), 0o755))
	search := tr.search(t, dir+"/worker", "-o", t.TempDir(), "neverfound22")
	stderr, err := search.StderrPipe()
	must(t, err)
	must(t, search.Start())
	for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), "0 of 1 found"); {
		if last := lines.Text(); !lines.Scan() {
			t.Fatalf("the search ended with %q", last)
		}
	}
	pid, err := os.ReadFile(filepath.Join(dir, "pid"))
	must(t, err)
	running := func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	if !running() {
		t.Fatal("the worker is not the process that the test watches")
	}
	must(t, search.Process.Signal(signal))
	_ = search.Wait() // it fails by design
	tortest.Eventually(t, func() error {
		if running() {
			return errors.New("the worker outlives its host")
		}
		return nil
	})
}

// run puts a transport through what each must bear.
func (tr transport) run(t *testing.T) {
	t.Run("worker killed halfway", tr.survivesAKill)
	t.Run("host interrupted", func(t *testing.T) { tr.stopsWithTheHost(t, syscall.SIGINT) })
	t.Run("host killed", func(t *testing.T) { tr.stopsWithTheHost(t, syscall.SIGKILL) })
}

func TestPlainPipeAsAnotherUser(t *testing.T) {
	transport{ns: tortest.NewNamespace(t), flags: []string{"--worker-user", "nobody"}}.run(t)
}
