package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/safepath"
	"github.com/onionctl/onionctl/torconf"
)

// maxSocketDir leaves room for a name within the 107 bytes that a socket's path may have.
const maxSocketDir = 96

// layOutPrivate describes the Tor that onionctl runs itself. All its settings stand in our block,
// so that a change to them is planned, verified and rolled back like any other.
func (h *Host) layOutPrivate(_ context.Context, cfg *config.Config) error {
	home := filepath.Join(cfg.StateDir, "tor")
	if info, err := os.Stat(home); errors.Is(err, fs.ErrPermission) || err == nil && safepath.OwnerOf(info).UID != os.Geteuid() {
		return fmt.Errorf("%s is another user's; run onionctl as that user, or set another state_dir", cfg.StateDir)
	}
	h.Torrc, h.DataDir, h.SocketDir = filepath.Join(home, "torrc"), filepath.Join(home, "data"), home
	h.Defaults = filepath.Join(home, "torrc-defaults") // it need not exist; naming it keeps Tor from reading the host's
	if len(home) > maxSocketDir {
		h.SocketDir = fmt.Sprintf("/tmp/onionctl-%d-%.8x", os.Geteuid(), sha256.Sum256([]byte(home)))
	}
	h.User = safepath.Account{Name: strconv.Itoa(os.Geteuid()), Owner: durable.Owner{UID: os.Geteuid(), GID: os.Getegid()}}
	if me, err := user.LookupId(h.User.Name); err == nil {
		h.User = accountOf(me)
	}
	socket := filepath.Join(h.SocketDir, "control")
	h.Control.Address = "unix:" + socket
	offline := "0"
	if cfg.Tor.Offline {
		offline = "1"
	}
	h.Globals = []torconf.Option{
		{Name: "DataDirectory", Value: h.DataDir},
		{Name: "ControlSocket", Value: torconf.UnixSocket(socket)},
		{Name: "CookieAuthentication", Value: "1"},
		{Name: "SocksPort", Value: torconf.UnixSocket(filepath.Join(h.SocketDir, "socks")) + " ExtendedErrors"},
		{Name: "Log", Value: "notice stdout"},
		{Name: "DisableNetwork", Value: offline},
	}
	for _, option := range cfg.Tor.Options {
		h.Globals = append(h.Globals, torconf.Option(option))
	}
	return nil
}
