package control

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
	"github.com/onionctl/onionctl/torconf"
)

func targetOf(tor *tortest.Tor) Target { return Target{Address: "unix:" + tor.ControlSocket} }

func writeTorrc(t *testing.T, tor *tortest.Tor, content string) {
	t.Helper()
	must(t, os.WriteFile(tor.Torrc, []byte(content), 0o600))
}

func reload(t *testing.T, c *Conn) error {
	t.Helper()
	w := watch(t, c)
	return errors.Join(c.SignalReload(t.Context()), w.AwaitReload(t.Context()))
}

func awaitExit(t *testing.T, tor *tortest.Tor) {
	t.Helper()
	tortest.Eventually(t, func() error {
		if tor.Running() {
			return fmt.Errorf("process %d still runs", tor.Process().Pid)
		}
		return nil
	})
}

func TestInfoOfAnOfflineTor(t *testing.T) {
	tor := tortest.StartTor(t, tortest.TorOptions{Torrc: "__ReloadTorrcOnSIGHUP 0\n"})
	c := dial(t, targetOf(tor))
	got, err := c.Info(t.Context())
	must(t, err)
	want := Info{
		PID: tor.Process().Pid, Version: got.Version, User: tortest.Output(t, exec.Command("id", "-un")),
		Torrc: tor.Torrc, Defaults: tor.DefaultsTorrc, DataDir: tor.DataDir, NetworkDisabled: true, IgnoresTorrcOnReload: true,
	}
	if got != want || got.Version == "" || !strings.Contains(tor.Log(), got.Version) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if progress, err := c.Bootstrap(t.Context()); progress != 0 || err != nil {
		t.Errorf("bootstrap is at %d, %v", progress, err)
	}
	if built, err := c.DescriptorBuilt(t.Context(), newAddress()); built || err != nil {
		t.Errorf("a stranger's descriptor: %v, %v", built, err)
	}
	if result, err := c.Fetch(t.Context(), newAddress(), short); result != FetchUnknown || err != nil {
		t.Errorf("a fetch gave %v, %v", result, err)
	}
	_, err = c.Probe(t.Context(), newAddress(), 80, short)
	wantError(t, err, ErrNoSocks, "")
}

func TestReloadLoadsWhatTorconfWrote(t *testing.T) {
	tor := tortest.StartTor(t, tortest.TorOptions{})
	c := dial(t, targetOf(tor))
	if services, err := c.Services(t.Context()); len(services) != 0 || err != nil {
		t.Fatalf("got %v, %v", services, err)
	}
	want := []torconf.Service{
		{Dir: tor.DataDir + `/café #'"\%20`, Ports: []string{"80", "81 " + torconf.UnixSocket(`/run/é #"x`)}},
		{Dir: tor.DataDir + "/a=b", Ports: []string{"22"}, Options: []torconf.Option{{Name: "HiddenServiceMaxStreams", Value: "7"}}},
	}
	config, err := torconf.Load(torconf.Source{Torrc: tor.Torrc, Defaults: tor.DefaultsTorrc})
	must(t, err)
	patch, err := config.Patch(torconf.Block{Owner: "/owner", Services: want})
	must(t, err)
	writeTorrc(t, tor, string(patch.Edits[0].New))
	must(t, reload(t, c))

	// Bine alone deadlocks on this.
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := c.Services(t.Context()); !slices.EqualFunc(got, want, torconf.Service.Equal) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	group.Wait()
}

func TestFatalReloadGivesTorsReason(t *testing.T) {
	for name, trigger := range map[string]func(*testing.T, *tortest.Tor, *Conn) error{
		"by command": func(t *testing.T, _ *tortest.Tor, c *Conn) error { return reload(t, c) },
		"by signal": func(t *testing.T, tor *tortest.Tor, c *Conn) error {
			w := watch(t, c)
			must(t, tor.Process().Signal(syscall.SIGHUP))
			return w.AwaitReload(t.Context())
		},
	} {
		t.Run(name, func(t *testing.T) {
			tor := tortest.StartTor(t, tortest.TorOptions{})
			c := dial(t, targetOf(tor))
			must(t, trigger(t, tor, c))
			writeTorrc(t, tor, "HiddenServiceDir "+tor.DataDir+"/missing/parent\nHiddenServicePort 80\n")
			wantError(t, trigger(t, tor, c), ErrClosed, "missing/parent")
			awaitExit(t, tor)
			_, err := Dial(t.Context(), targetOf(tor))
			wantError(t, err, ErrNotListening, "")
		})
	}
}

func TestFrozenTorTimesOut(t *testing.T) {
	tor := tortest.StartTor(t, tortest.TorOptions{})
	c := dial(t, targetOf(tor))
	must(t, tor.Process().Signal(syscall.SIGSTOP))
	c.target.Timeout = short
	_, err := c.Info(t.Context())
	wantError(t, err, ErrTimeout, "frozen")
	_, err = c.Watch(t.Context())
	wantError(t, err, ErrTimeout, "frozen")
}

func TestCookieAndPasswordOverTCP(t *testing.T) {
	const password = `pä"ss %d`
	dir := tortest.Dir(t)
	hash := tortest.Output(t, exec.Command("tor", "--quiet", "--DisableNetwork", "1", "--hash-password", password))
	tor := tortest.StartTor(t, tortest.TorOptions{Torrc: "ControlPort auto\nHashedControlPassword " + hash + "\nCookieAuthFile " + dir + "/cookié's\n"})
	text, err := dial(t, targetOf(tor)).getInfo(t.Context(), "net/listeners/control")
	must(t, err)
	listeners, err := parseQuotedList(text)
	must(t, err)
	i := slices.IndexFunc(listeners, func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return host == "127.0.0.1"
	})
	if i < 0 {
		t.Fatalf("no TCP port among %q", listeners)
	}
	try := func(password string) error {
		c, err := Dial(t.Context(), Target{Address: listeners[i], Password: password})
		if err != nil {
			return err
		}
		defer c.Close()
		_, err = c.Info(t.Context())
		return err
	}
	must(t, try(""))

	must(t, os.WriteFile(dir+"/cookié's", make([]byte, cookieSize), 0o600))
	wantError(t, try(""), ErrAuth, "cookie file is this Tor's")

	must(t, os.Remove(dir+"/cookié's"))
	must(t, try(password))
	wantError(t, try("wrong"), ErrAuth, "password was refused")
	wantError(t, try(""), ErrAuth, "cookié's")
}
