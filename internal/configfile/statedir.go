package configfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/onionctl/onionctl/provision/config"
)

var (
	instanceUnit  = regexp.MustCompile(`^tor@([A-Za-z0-9]+)\.service$`)
	instanceTorrc = regexp.MustCompile(`^/etc/tor/instances/([A-Za-z0-9]+)/torrc$`)
)

// defaultStateDir gives each Tor a folder of its own, or two services of one name would share a key.
func defaultStateDir(tor config.Tor, uid int) (string, error) {
	base := "/var/lib"
	if uid != 0 {
		// The XDG specification has a relative path ignored.
		if base = os.Getenv("XDG_STATE_HOME"); !filepath.IsAbs(base) {
			base = filepath.Join(os.Getenv("HOME"), ".local/state")
		}
		if !filepath.IsAbs(base) || hasControl(base) {
			return "", errors.New("state_dir has no default, because neither XDG_STATE_HOME nor HOME is a usable path; set state_dir")
		}
	}
	if name := instanceName(tor); name != "default" {
		return filepath.Join(base, "onionctl", "instances", name), nil
	}
	return filepath.Join(base, "onionctl"), nil
}

// instanceName is the same for every way to name one of Debian's instances. Other Tors get
// names with a dot or a dash, which no such instance has.
func instanceName(tor config.Tor) string {
	switch {
	case tor.Manager == config.Private:
		return "private-tor"
	case tor.Instance != "":
		return tor.Instance
	case instanceUnit.MatchString(tor.Unit):
		return instanceUnit.FindStringSubmatch(tor.Unit)[1]
	case tor.Unit != "" && tor.Unit != "tor.service":
		return tor.Unit
	case instanceTorrc.MatchString(tor.Torrc):
		return instanceTorrc.FindStringSubmatch(tor.Torrc)[1]
	case tor.Torrc != "" && tor.Torrc != "/etc/tor/torrc":
		return fmt.Sprintf("torrc-%.6x", sha256.Sum256([]byte(tor.Torrc)))
	}
	return "default"
}
