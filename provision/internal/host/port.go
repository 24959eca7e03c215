package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/onionctl/onionctl/provision/internal/control"
	"github.com/onionctl/onionctl/torconf"
)

const addedSocket = "onionctl.control"

// askTor completes what is known of a Tor that only its control port leads to. A Tor that is down
// says nothing, which is no error if its torrc is known.
func (h *Host) askTor(ctx context.Context) (control.Info, error) {
	if h.Control.Address == "" {
		h.Torrc = cmp.Or(h.Torrc, standardTorrc)
		if h.Torrc == standardTorrc && h.Defaults == "" && exists(debianDefaults) {
			h.Defaults = debianDefaults
		}
		conf, err := h.Load(nil)
		if err != nil {
			return control.Info{}, err
		}
		if h.Control.Address = controlAddress(h.Command, conf); h.Control.Address == "" {
			return control.Info{}, fmt.Errorf("%s opens no control port, and without systemd onionctl cannot reload Tor; "+
				"add ControlSocket and CookieAuthentication to it and restart Tor, or set tor.control", h.Torrc)
		}
	}
	conn, err := control.Dial(ctx, h.Control)
	if errors.Is(err, control.ErrNotListening) && h.Torrc != "" {
		return control.Info{}, nil
	} else if err != nil {
		return control.Info{}, err
	}
	defer conn.Close()
	info, err := conn.Info(ctx)
	if err != nil {
		return info, err
	}
	if dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", info.PID)); err == nil {
		h.WorkDir = dir
	}
	if line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", info.PID)); err == nil {
		// Only the options: root must not run a program that Tor's user has chosen.
		command, _ := parseCommand(strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"))
		h.Options = command.Options
	}
	h.Torrc = cmp.Or(h.Torrc, h.abs(info.Torrc))
	if h.Defaults = ""; info.Defaults != "" {
		h.Defaults = h.abs(info.Defaults)
	}
	return info, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// controlAddress returns the first control port that can be dialled and is not our block's, or "".
func controlAddress(command Command, conf *torconf.Config) string {
	for _, name := range []string{"ControlSocket", "ControlPort"} {
		values := []string{command.option(name)}
		for _, setting := range conf.Settings(name) {
			if !setting.Ours && values[0] == "" {
				values = append(values, setting.Value)
			}
		}
		for _, value := range values {
			if address := listenerAddress(value); address != "" {
				return address
			}
		}
	}
	return ""
}

// listenerAddress reads the value of a listener. It returns "" for 0 and auto.
func listenerAddress(value string) string {
	if path := torconf.SocketPath(value); filepath.IsAbs(path) {
		return "unix:" + path
	}
	listener, _, _ := strings.Cut(strings.NewReplacer("localhost:", "", "\t", " ").Replace(value), " ")
	if !strings.Contains(listener, ":") {
		listener = "127.0.0.1:" + listener
	}
	address, err := netip.ParseAddrPort(listener)
	if err != nil || address.Port() == 0 {
		return ""
	}
	return address.String()
}

// addControlSocket puts the socket in the data directory, the one place that Tor is sure to be
// allowed to write.
func (h *Host) addControlSocket(dataDir string) {
	path := filepath.Join(dataDir, addedSocket)
	h.Control.Address = "unix:" + path
	h.Globals = []torconf.Option{
		{Name: "ControlSocket", Value: torconf.UnixSocket(path) + " RelaxDirModeCheck"},
		{Name: "CookieAuthentication", Value: "1"},
	}
}
