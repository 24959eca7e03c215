package remote

import (
	"errors"
	"os/exec"
)

type account struct{}

func findAccount(name string) (*account, error) {
	if name != "" {
		return nil, errors.New("on Windows, workers run as the calling user; leave the worker user out")
	}
	return nil, nil
}

// confine has nothing to add: if the host is killed, a worker stops at the end of its input.
func confine(*exec.Cmd, *account) error { return nil }

func killLeftovers(*exec.Cmd) {}
