//go:build linux

// Package tortest runs real Tor and real systemd for tests, cut off from every network.
//
// It needs no TestMain. What belongs to one test ends with that test; what is shared is removed by
// a janitor process when the test binary exits, however it exits.
package tortest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is generous because a loaded machine is no fault.
const patience = 4 * time.Minute

// RequireRoot skips the test for other users, except in CI, where nothing may be skipped.
func RequireRoot(t testing.TB) {
	t.Helper()
	switch {
	case os.Geteuid() == 0:
	case os.Getenv("CI") != "":
		t.Fatal("this test needs root")
	default:
		t.Skip("this test needs root")
	}
}

// Eventually calls try until it returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	check(t, retry(try))
}

func retry(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still after %v: %w", patience, err)
		}
	}
}

// Output runs the command, fails the test unless it succeeds, and returns its trimmed standard output.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	text, err := output(cmd)
	check(t, err)
	return text
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }
