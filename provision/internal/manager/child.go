package manager

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/provision/internal/host"
	"github.com/onionctl/onionctl/provision/internal/safepath"
)

const (
	stopPatience = 10 * time.Second
	keptLogLines = 100
)

// childDriver runs a private Tor as a child. One that "onionctl run" keeps in another process is
// reloaded through its control port.
type childDriver struct {
	portDriver
	host   *host.Host
	logger *slog.Logger

	child  *os.Process
	exited chan struct{}

	mutex sync.Mutex
	lines []string
}

func (d *childDriver) process(context.Context) (process, error) {
	if d.child == nil {
		return process{}, nil
	}
	select {
	case <-d.exited:
		return process{}, nil
	default:
		return process{pid: d.child.Pid}, nil
	}
}

func (d *childDriver) start(context.Context) error {
	d.close()
	if err := d.makeSocketDir(); err != nil {
		return err
	}
	cmd := exec.Command(d.host.Binary, "--hush", "--defaults-torrc", d.host.Defaults, "-f", d.host.Torrc)
	cmd.Dir = d.host.WorkDir
	// Tor dies with us, even if we are killed, and gets no Ctrl-C in the middle of our work.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NOTIFY_SOCKET=") })
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		runtime.LockOSThread() // Pdeathsig fires when the starting thread ends
		umask := syscall.Umask(0o077)
		err := cmd.Start()
		syscall.Umask(umask)
		if started <- err; err == nil {
			d.collect(output)
			_ = cmd.Wait() // the log says why
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	d.child, d.exited = cmd.Process, exited
	return nil
}

// makeSocketDir refuses a folder that someone else has put in /tmp.
func (d *childDriver) makeSocketDir() error {
	dir, err := durable.MakeDirs(d.host.SocketDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if info, err := os.Lstat(d.host.SocketDir); err != nil || !info.IsDir() || safepath.OwnerOf(info).UID != os.Geteuid() {
		return fmt.Errorf("%s, the place for Tor's sockets, is not a folder of yours; remove it", d.host.SocketDir)
	}
	return durable.Access{Mode: 0o700}.SetDir(dir)
}

func (d *childDriver) collect(output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		d.mutex.Lock()
		d.lines = append(d.lines[max(0, len(d.lines)-keptLogLines):], strings.TrimSpace(line))
		d.mutex.Unlock()
		if _, message, ok := strings.Cut(strings.TrimSpace(line), "] "); ok && d.logger != nil {
			d.logger.Info("tor: " + message)
		}
	}
}

func (d *childDriver) log(context.Context, time.Time) []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.lines)
}

func (d *childDriver) close() {
	if d.child == nil {
		return
	}
	_ = d.child.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-d.exited:
	case <-time.After(stopPatience):
		_ = d.child.Kill()
		<-d.exited
	}
	d.child, d.lines = nil, nil
	if d.host.SocketDir != filepath.Dir(d.host.Torrc) {
		_ = os.RemoveAll(d.host.SocketDir) // what stays in /tmp is used again
	}
}

// Owned reports whether this process has started the Tor, which then ends with Close.
func (t *Tor) Owned() bool {
	d, private := t.driver.(*childDriver)
	return private && d.child != nil
}

// Stop ends an owned Tor, and leaves any other alone.
func (t *Tor) Stop() {
	if t.Owned() {
		t.hangUp()
		t.driver.close()
	}
}

// Wait returns once ctx ends, or with an error once an owned Tor exits.
func (t *Tor) Wait(ctx context.Context) error {
	d := t.driver.(*childDriver)
	select {
	case <-ctx.Done():
		return nil
	case <-d.exited:
		return t.explain(ctx, time.Time{}, errExited)
	}
}
