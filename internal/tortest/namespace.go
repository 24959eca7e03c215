//go:build linux

package tortest

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// Namespace is a network namespace with loopback only. Whatever still runs in it when the test
// binary exits is killed.
type Namespace struct{ path string }

// NewNamespace makes an empty namespace.
func NewNamespace(t testing.TB) *Namespace {
	t.Helper()
	RequireRoot(t)
	ns, err := newNamespace()
	check(t, err)
	return ns
}

func newNamespace() (*Namespace, error) {
	dir, err := newDir()
	if err != nil {
		return nil, err
	}
	if _, err := output(exec.Command("ip", "netns", "add", nameOf(dir))); err != nil {
		return nil, err
	}
	ns := &Namespace{path: "/run/netns/" + nameOf(dir)}
	_, err = output(ns.Command("ip", "link", "set", "lo", "up"))
	return ns, err
}

// Command is exec.Command inside the namespace. The process that it starts is the program itself.
func (ns *Namespace) Command(name string, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--net=" + ns.path, "--", name}, args...)...)
}

// Do calls f inside the namespace. Sockets that f opens and processes that it starts stay there;
// goroutines that it starts are outside.
func (ns *Namespace) Do(f func() error) error {
	inside, err := os.Open(ns.path)
	if err != nil {
		return err
	}
	defer inside.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	outside, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return err
	}
	defer outside.Close()
	if err := unix.Setns(int(inside.Fd()), unix.CLONE_NEWNET); err != nil {
		return err
	}
	defer func() {
		if err := unix.Setns(int(outside.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // any goroutine could get this thread next
		}
	}()
	return f()
}

// DialContext connects inside the namespace. The host must be a literal address.
func (ns *Namespace) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = ns.Do(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// Listen listens on a free TCP port of the namespace's 127.0.0.1 until the test ends.
func (ns *Namespace) Listen(t testing.TB) net.Listener {
	t.Helper()
	var listener net.Listener
	check(t, ns.Do(func() (err error) {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		return err
	}))
	t.Cleanup(func() { _ = listener.Close() }) // the test may have closed it
	return listener
}

// Serve answers every HTTP request with the page until the test ends, and returns its port.
func (ns *Namespace) Serve(t testing.TB, page string) int {
	t.Helper()
	listener := ns.Listen(t)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, page) // a client that left is no fault
		}))
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
