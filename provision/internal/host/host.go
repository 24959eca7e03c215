// Package host finds the Tor that a configuration means: its files, its user, its unit and its
// control port.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/control"
	"github.com/onionctl/onionctl/provision/internal/safepath"
	"github.com/onionctl/onionctl/systemd"
	"github.com/onionctl/onionctl/torconf"
)

// Host is one Tor.
type Host struct {
	Manager config.Manager
	Unit    systemd.Unit // as it was when it was found; Systemd only
	Command
	WorkDir     string
	DataDir     string // Tor's own; empty if it has the built-in default
	ServicesDir string // for services that name no folder
	User        safepath.Account
	Control     control.Target
	// Globals are what our block must hold for Control to exist.
	Globals []torconf.Option
	// PortAwaitsReload means that a Tor which has just started has no control socket: one that
	// switches user puts that off, and with its network off comes back to it only on a reload.
	PortAwaitsReload bool
	// SocketDir is where a private Tor's sockets go.
	SocketDir string

	// standIns are files that Tor will have once it starts.
	standIns map[string][]byte
}

// Discover finds what a configuration leaves out. It changes nothing.
func Discover(ctx context.Context, cfg *config.Config) (*Host, error) {
	h := &Host{Manager: cfg.Tor.Manager, WorkDir: "/", standIns: map[string][]byte{}}
	find := h.findRunning
	if h.Manager == config.Private {
		find = h.layOutPrivate
	}
	if err := find(ctx, cfg); err != nil {
		return nil, err
	}
	if h.ServicesDir = cmp.Or(cfg.Tor.DataDir, h.DataDir); h.ServicesDir == "" {
		return nil, exit.With(exit.Usage, fmt.Errorf("%s names no DataDirectory; set tor.data_dir to the folder for the services", h.Torrc))
	}
	if err := h.checkStateDir(cfg.StateDir); err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	return h, h.findBinary()
}

// checkStateDir keeps the vault out of the reach of Tor's user, who could swap it for a link.
func (h *Host) checkStateDir(stateDir string) error {
	if h.User.UID == os.Geteuid() {
		return nil
	}
	for dir := stateDir; dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && safepath.OwnerOf(info).UID == h.User.UID {
			return fmt.Errorf("%s belongs to Tor's user, so the vault in %s would not be safe from Tor; set another state_dir", dir, stateDir)
		}
	}
	return nil
}

// Dir returns a service's folder.
func (h *Host) Dir(service config.Service) string {
	return cmp.Or(service.Dir, filepath.Join(h.ServicesDir, service.Name))
}

// findRunning finds a Tor that onionctl does not run itself.
func (h *Host) findRunning(ctx context.Context, cfg *config.Config) error {
	if err := h.readPassword(cfg.Tor.ControlPasswordFile); err != nil {
		return err
	}
	if h.Manager != config.Control {
		if err := h.findUnit(ctx, cfg.Tor); err != nil {
			return err
		}
	}
	h.Torrc, h.Defaults = cmp.Or(cfg.Tor.Torrc, h.Torrc), cmp.Or(cfg.Tor.DefaultsTorrc, h.Defaults)
	h.Control.Address = cfg.Tor.Control.String()
	var info control.Info
	if h.Manager == config.Control {
		var err error
		if info, err = h.askTor(ctx); err != nil {
			return err
		}
	}
	conf, err := h.Load(nil)
	if err != nil {
		return err
	}
	if h.Control.Address == "" {
		h.Control.Address = controlAddress(h.Command, conf)
	}
	if dir := cmp.Or(info.DataDir, h.option("DataDirectory"), conf.Value("DataDirectory")); dir != "" {
		h.DataDir = h.abs(dir)
	}
	if h.Control.Address == "" {
		h.addControlSocket(cmp.Or(h.DataDir, cfg.Tor.DataDir))
	}
	switchesTo := cmp.Or(h.option("User"), conf.Value("User"))
	h.PortAwaitsReload = switchesTo != "" && cmp.Or(h.option("DisableNetwork"), conf.Value("DisableNetwork")) == "1" &&
		strings.HasPrefix(h.Control.Address, "unix:")
	return h.findUser(cmp.Or(cfg.Tor.User, info.User, switchesTo, h.Unit.User))
}

func (h *Host) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.WorkDir, path)
}

func (h *Host) readPassword(path string) error {
	if path == "" {
		return nil
	}
	content, err := readFile(path)
	if err != nil {
		return exit.With(exit.Usage, fmt.Errorf("tor.control_password_file: %w", err))
	}
	h.Control.Password = strings.TrimRight(string(content), "\r\n")
	return nil
}

func (h *Host) findBinary() error {
	for _, name := range []string{h.Binary, "tor", "/usr/sbin/tor", "/usr/bin/tor", "/usr/local/bin/tor"} {
		if path, err := exec.LookPath(name); err == nil {
			h.Binary = path
			return nil
		}
	}
	return errors.New("the tor program is not installed; install it, as with: apt install tor")
}

// findUser checks the name against the data directory, which Tor insists on owning: Tor replaces
// keys that were made for another user.
func (h *Host) findUser(name string) error {
	data, statErr := os.Stat(h.DataDir)
	account, err := user.Lookup(name)
	switch {
	case err == nil:
		h.User = accountOf(account)
	case statErr == nil:
		owner := safepath.OwnerOf(data)
		h.User = safepath.Account{Name: strconv.Itoa(owner.UID), Owner: owner}
		if account, err := user.LookupId(h.User.Name); err == nil {
			h.User = accountOf(account)
		}
	default:
		return exit.With(exit.Usage, fmt.Errorf("cannot tell which user Tor runs as (%w); set tor.user", err))
	}
	if statErr == nil && safepath.OwnerOf(data).UID != h.User.UID {
		return fmt.Errorf("the user is taken to be %s, but Tor's data directory %s belongs to user %d; correct tor.user, or the owner",
			h.User.Name, h.DataDir, safepath.OwnerOf(data).UID)
	}
	if me := os.Geteuid(); me != 0 && me != h.User.UID {
		return fmt.Errorf("this Tor runs as %s, and only root can reach its keys; use sudo, or 'manager: private' for a Tor of your own", h.User.Name)
	}
	return nil
}

func accountOf(u *user.User) safepath.Account {
	number := func(id string) int {
		n, _ := strconv.Atoi(id) // ids are numbers on Linux
		return n
	}
	account := safepath.Account{Name: u.Username, Owner: durable.Owner{UID: number(u.Uid), GID: number(u.Gid)}}
	if account.UID == os.Geteuid() {
		account.GID = os.Getegid() // the one group that we are sure to be allowed to give
	}
	groups, _ := u.GroupIds() // without them, a check errs on the strict side
	for _, group := range groups {
		account.Groups = append(account.Groups, number(group))
	}
	return account
}
