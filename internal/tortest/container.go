//go:build linux

package tortest

import (
	_ "embed" // for the script
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

//go:embed boot.sh
var bootScript string

// TorDeb is where a container keeps Debian's tor package, to install it again.
const TorDeb = "/srv/tor.deb"

// Container is a booted Debian with systemd, its own tor package running, and python3 and OpenSSH.
// sshd is not started, because containers on one Network share their ports.
type Container struct {
	// Namespace is the container's network, to serve or dial there from the test.
	Namespace *Namespace

	dir, image string
	leader     string // the process id of its systemd, as the host sees it; empty when it is off
	exited     chan struct{}
}

// Boot starts a fresh container, which ends with the test. Its Tor joins the network; with a nil
// network it is alone on a loopback of its own, where no service gets past the level "loaded".
func Boot(t testing.TB, network *Network) *Container {
	t.Helper()
	RequireRoot(t)
	root, err := image()
	check(t, err)
	c := &Container{dir: Dir(t), image: root}
	if network != nil {
		c.Namespace = network.Namespace
	} else {
		c.Namespace = NewNamespace(t)
	}
	t.Cleanup(func() {
		if c.leader != "" && t.Failed() {
			journal, _ := c.Command("journalctl", "--lines=120", "--no-hostname").CombinedOutput() // best effort
			t.Logf("the container's journal ends:\n%s", journal)
		}
		c.powerOff(t)
	})
	c.powerOn(t)
	if network != nil {
		c.Join(t, network)
	}
	return c
}

// Join has the container's Tor use the network that it was booted on, after torrc was replaced.
func (c *Container) Join(t testing.TB, network *Network) {
	t.Helper()
	// Containers on one network cannot all have Tor's usual SOCKS port.
	c.Shell(t, `printf %s "$1" >>/etc/tor/torrc
		systemctl stop tor@default
		systemctl reset-failed
		systemctl start tor@default`, network.Torrc+lines("SocksPort auto"))
}

// powerOn boots a container that is off, and waits until start-up has finished.
func (c *Container) powerOn(t testing.TB) {
	t.Helper()
	console, err := os.Create(filepath.Join(c.dir, "console"))
	check(t, err)
	defer console.Close()
	nspawn := c.Namespace.Command("unshare", "--mount", "bash", "-c", bootScript, "boot", nameOf(c.dir), c.image, c.dir, c.Namespace.path)
	nspawn.Stdout, nspawn.Stderr = console, console
	nspawn.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	check(t, nspawn.Start())
	exited := make(chan struct{})
	c.exited = exited
	go func() {
		_ = nspawn.Wait() // the console says why
		close(exited)
	}()
	Eventually(t, func() (err error) {
		select {
		case <-exited:
			c.leader = ""
			log, _ := os.ReadFile(console.Name()) // best effort
			t.Fatalf("the container did not boot:\n%s", log)
		default:
		}
		if c.leader, err = output(exec.Command("pgrep", "-x", "-P", fmt.Sprint(nspawn.Process.Pid), "systemd")); err != nil {
			return err
		}
		state, err := output(c.Command("systemctl", "is-system-running"))
		if state == "degraded" {
			return nil
		}
		return err
	})
}

// powerOff shuts the container down in good order. Its files stay.
func (c *Container) powerOff(t testing.TB) {
	t.Helper()
	if c.leader == "" {
		return
	}
	Output(t, exec.Command("kill", "-s", "RTMIN+4", c.leader))
	c.leader = ""
	Eventually(t, func() error {
		select {
		case <-c.exited:
			return nil
		default:
			return errors.New("the container is still running")
		}
	})
}

// Reboot powers the container off and on.
func (c *Container) Reboot(t testing.TB) {
	t.Helper()
	c.powerOff(t)
	c.powerOn(t)
}

// Command is exec.Command inside the container, as root and with a bare environment.
func (c *Container) Command(name string, args ...string) *exec.Cmd {
	enter := []string{"--target", c.leader, "--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd", "--", name}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = []string{"HOME=/root", "LANG=C.UTF-8", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive"}
	return cmd
}

// Run runs a command that must succeed, and returns its trimmed standard output.
func (c *Container) Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	return Output(t, c.Command(name, args...))
}

// Shell is Run for a bash script that stops at the first failure. The arguments become $1 and on.
func (c *Container) Shell(t testing.TB, script string, args ...string) string {
	t.Helper()
	return c.Run(t, "bash", append([]string{"-euo", "pipefail", "-c", script, "script"}, args...)...)
}

// WriteFile writes a file in the container, making its folder. A new file gets mode 0644.
func (c *Container) WriteFile(t testing.TB, path, content string) {
	t.Helper()
	cmd := c.Command("sh", "-c", `umask 022 && mkdir -p "$(dirname "$1")" && cat >"$1"`, "write", path)
	cmd.Stdin = strings.NewReader(content)
	Output(t, cmd)
}

// CopyIn copies a file of the host, with its mode, to a path in the container.
func (c *Container) CopyIn(t testing.TB, from, to string) {
	t.Helper()
	info, err := os.Stat(from)
	check(t, err)
	content, err := os.ReadFile(from)
	check(t, err)
	c.WriteFile(t, to, string(content))
	c.Run(t, "chmod", fmt.Sprintf("%o", info.Mode().Perm()), to)
}
