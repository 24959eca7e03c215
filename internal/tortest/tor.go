//go:build linux

package tortest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// TorOptions describes a Tor. The zero value is one with DisableNetwork 1, run by the calling user.
type TorOptions struct {
	Network *Network // to join; Tor then runs in its namespace
	User    string   // for Tor to switch to, such as debian-tor; needs root
	Torrc   string   // the first content of its torrc
}

// Tor is an ordinary Tor process. As on Debian, its base settings are in a defaults file, so that
// no edit of torrc can send it to the public network. It has no SOCKS port unless torrc adds one.
type Tor struct {
	Dir           string // holds all of the below
	Torrc         string
	DefaultsTorrc string
	DataDir       string
	ControlSocket string // with cookie authentication

	network *Network
	// A Tor that switches user puts off opening its control socket, and with its network off it
	// comes back to that only on a reload.
	needsReload bool
	ownReloads  int
	process     *os.Process
	exited      chan struct{}
}

// StartTor starts a Tor, waits for its control socket, and stops it when the test ends.
func StartTor(t testing.TB, options TorOptions) *Tor {
	t.Helper()
	if options.User != "" {
		RequireRoot(t)
	}
	tor, err := newTor(options)
	check(t, err)
	t.Cleanup(func() {
		tor.Stop()
		if t.Failed() {
			t.Logf("log of the Tor in %s:\n%s", tor.Dir, tor.Log())
		}
	})
	tor.Start(t)
	return tor
}

func newTor(options TorOptions) (*Tor, error) {
	dir, err := newDir()
	if err != nil {
		return nil, err
	}
	tor := &Tor{
		Dir:           dir,
		Torrc:         filepath.Join(dir, "torrc"),
		DefaultsTorrc: filepath.Join(dir, "defaults"),
		DataDir:       filepath.Join(dir, "data"),
		ControlSocket: filepath.Join(dir, "data", "control"),
		network:       options.Network,
		needsReload:   options.Network == nil && options.User != "",
	}
	if err := os.Mkdir(tor.DataDir, 0o700); err != nil {
		return nil, err
	}
	defaults := lines("DataDirectory "+tor.DataDir, "ControlSocket "+tor.ControlSocket,
		"CookieAuthentication 1", "SocksPort 0", "Log notice stdout")
	if options.Network != nil {
		defaults += options.Network.Torrc
	} else {
		// Outside a namespace the janitor cannot find it, so Tor watches the test binary itself.
		defaults += lines("DisableNetwork 1", fmt.Sprint("__OwningControllerProcess ", os.Getpid()))
	}
	if options.User != "" {
		defaults += lines("User " + options.User)
		if err := chown(tor.DataDir, options.User); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(tor.DefaultsTorrc, []byte(defaults), 0o644); err != nil {
		return nil, err
	}
	return tor, os.WriteFile(tor.Torrc, []byte(options.Torrc), 0o644)
}

func chown(path, name string) error {
	owner, err := user.Lookup(name)
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(owner.Uid) // both are numbers on Linux
	gid, _ := strconv.Atoi(owner.Gid)
	return os.Chown(path, uid, gid)
}

// Start starts a Tor that has stopped or died, and waits for its control socket.
func (tor *Tor) Start(t testing.TB) {
	t.Helper()
	const started = "Bootstrapped 0%"
	starts, reloadDue := strings.Count(tor.Log(), started), tor.needsReload
	check(t, tor.launch())
	Eventually(t, func() error {
		if !tor.Running() {
			t.Fatalf("tor exited:\n%s", tor.Log())
		}
		if reloadDue && strings.Count(tor.Log(), started) > starts {
			check(t, tor.process.Signal(syscall.SIGHUP))
			reloadDue = false
			tor.ownReloads++
		}
		conn, err := net.Dial("unix", tor.ControlSocket)
		if err != nil {
			return err
		}
		defer conn.Close()
		// Tor listens early, but answers only once it has loaded its configuration.
		if _, err := conn.Write([]byte("PROTOCOLINFO\r\n")); err != nil {
			return err
		}
		_, err = conn.Read(make([]byte, 1))
		return err
	})
}

func (tor *Tor) command(args ...string) *exec.Cmd {
	args = append([]string{"--defaults-torrc", tor.DefaultsTorrc, "-f", tor.Torrc}, args...)
	if tor.network != nil {
		return tor.network.Command("tor", args...)
	}
	return exec.Command("tor", args...)
}

func (tor *Tor) launch() error {
	log, err := os.OpenFile(tor.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := tor.command()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	tor.process, tor.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	return nil
}

// Stop kills Tor, frozen or not, and waits for its end.
func (tor *Tor) Stop() {
	if tor.process != nil {
		_ = tor.process.Signal(syscall.SIGKILL) // fails only if it has ended
		<-tor.exited
	}
}

// Running reports whether the process that was last started still lives.
func (tor *Tor) Running() bool {
	select {
	case <-tor.exited:
		return false
	default:
		return true
	}
}

// Process returns the process that was last started, for its id and for signals.
func (tor *Tor) Process() *os.Process { return tor.process }

func (tor *Tor) logPath() string { return filepath.Join(tor.Dir, "log") }

// Log returns all that Tor has logged.
func (tor *Tor) Log() string {
	log, err := os.ReadFile(tor.logPath())
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Reloads counts the reloads that others have asked of Tor, by signal or by its control port.
func (tor *Tor) Reloads() int {
	return strings.Count(tor.Log(), "Received reload signal") - tor.ownReloads
}

func (tor *Tor) bootstrapped() error {
	if log := tor.Log(); !strings.Contains(log, "Bootstrapped 100%") {
		return fmt.Errorf("tor has not bootstrapped:\n%s", log)
	}
	return nil
}
