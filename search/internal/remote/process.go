package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// process is a running worker command.
type process struct {
	stdin  io.WriteCloser
	stdout *os.File

	cmd       *exec.Cmd
	terminate func()
	patience  time.Duration
	ended     chan struct{}
}

func startProcess(c command, as *account, stderr io.Writer, patience time.Duration) (*process, error) {
	// Not StdoutPipe, which Wait would close under the last unread lines.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	ctx, terminate := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, c.words[0], c.words[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, stderr, 2*patience
	p := &process{stdout: stdout, cmd: cmd, terminate: terminate, patience: patience, ended: make(chan struct{})}
	if err = confine(cmd, as); err == nil {
		p.stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		started := make(chan error)
		go p.supervise(started)
		err = <-started
	}
	if err != nil {
		terminate()
		return nil, errors.Join(fmt.Errorf("cannot be started: %w", err), stdout.Close())
	}
	return p, nil
}

func (p *process) supervise(started chan<- error) {
	// The parent-death signal comes when the starting thread ends, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	if started <- err; err != nil {
		return
	}
	_ = p.cmd.Wait() // stop reports the status
	killLeftovers(p.cmd)
	close(p.ended)
}

// stop ends the process and returns its status. The end of its input comes first, so that a
// transport can release what it holds; then a request to terminate; then a kill.
func (p *process) stop() *os.ProcessState {
	defer p.stdout.Close()
	_ = p.stdin.Close() // Wait may have closed it already
	select {
	case <-p.ended:
	case <-time.After(p.patience):
	}
	p.terminate()
	<-p.ended
	return p.cmd.ProcessState
}
