package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/systemd"
)

const (
	standardTorrc    = "/etc/tor/torrc"
	debianDefaults   = "/usr/share/tor/tor-service-defaults-torrc"
	instanceTemplate = "/usr/share/tor/tor-service-defaults-torrc-instances"
)

var (
	instanceDefaults = regexp.MustCompile(`^/run/tor-instances/([^/]+)\.defaults$`)
	instanceTorrc    = regexp.MustCompile(`^/etc/tor/instances/([A-Za-z0-9]+)/torrc$`)
)

// unitNames lists the units that may run the wanted Tor. Fedora's tor.service is the daemon;
// Debian's only passes jobs on to its instances.
func unitNames(tor config.Tor) []string {
	switch instance := instanceTorrc.FindStringSubmatch(tor.Torrc); {
	case tor.Instance != "":
		return []string{"tor@" + tor.Instance + ".service"}
	case tor.Unit != "" && tor.Unit != "tor.service":
		return []string{tor.Unit}
	case instance != nil:
		return []string{"tor@" + instance[1] + ".service"}
	}
	return []string{"tor.service", "tor@default.service"}
}

// findUnit settles the manager, if the configuration names none, and reads the unit.
func (h *Host) findUnit(ctx context.Context, tor config.Tor) error {
	demanded := tor.Manager == config.Systemd || tor.Instance != "" || tor.Unit != ""
	h.Manager = config.Control
	if !systemd.Booted() {
		if demanded {
			return errors.New("systemd does not run on this host; use 'manager: control' for a Tor that something else starts, or 'manager: private'")
		}
		return nil
	}
	unit, err := firstUnit(ctx, unitNames(tor))
	if err != nil {
		return err
	}
	command, isTor := parseCommand(unit.Command)
	command.Torrc = cmp.Or(command.Torrc, standardTorrc)
	another := isTor && tor.Torrc != "" && !SameFile(tor.Torrc, command.Torrc)
	switch {
	case !demanded && (another || !unit.Exists && (tor.Torrc != "" || tor.Control.Address != "")):
		return nil
	case !unit.Exists:
		return fmt.Errorf("systemd has no unit %s, or it is masked; install Tor, as with 'apt install tor', or set tor.unit", unit.Name)
	case another:
		return exit.With(exit.Usage, fmt.Errorf("tor.torrc is %s, but %s reads %s; remove tor.torrc", tor.Torrc, unit.Name, command.Torrc))
	}
	h.Manager, h.Unit, h.Command = config.Systemd, unit, command
	if _, err := os.Stat(h.Torrc); errors.Is(err, fs.ErrNotExist) && instanceTorrc.MatchString(h.Torrc) {
		return fmt.Errorf("%s does not exist; make the instance with: tor-instance-create %s", h.Torrc, instanceTorrc.FindStringSubmatch(h.Torrc)[1])
	}
	return h.standInForDefaults()
}

// firstUnit returns the first of the units that runs Tor itself, or else the last.
func firstUnit(ctx context.Context, names []string) (unit systemd.Unit, err error) {
	conn, err := systemd.Connect()
	if err != nil {
		return unit, err
	}
	defer conn.Close()
	for _, name := range names {
		if unit, err = conn.Unit(ctx, name); err != nil {
			break
		}
		if _, isTor := parseCommand(unit.Command); isTor {
			break
		}
	}
	return unit, err
}

// standInForDefaults makes an instance's defaults as its unit will when it starts.
func (h *Host) standInForDefaults() error {
	instance := instanceDefaults.FindStringSubmatch(h.Defaults)
	if _, err := os.Stat(h.Defaults); instance == nil || err == nil {
		return nil
	}
	template, err := os.ReadFile(instanceTemplate)
	h.standIns[h.Defaults] = bytes.ReplaceAll(template, []byte("@@NAME@@"), []byte(instance[1]))
	return err
}
