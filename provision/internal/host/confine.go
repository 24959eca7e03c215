package host

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/onionctl/onionctl/provision/internal/safepath"
)

// CanUse checks that Tor can reach a service's folder and write in it. Verifying sees neither.
func (h *Host) CanUse(dir string) error {
	resolved, err := safepath.Resolve(dir)
	if err != nil {
		return err
	}
	if setting := h.Unit.Protects(resolved); setting != "" {
		return fmt.Errorf("%s of %s keeps Tor from writing in %s; choose a folder under %s, or add ReadWritePaths=%s with 'systemctl edit %[2]s' and restart it",
			setting, h.Unit.Name, dir, h.ServicesDir, filepath.Dir(resolved))
	}
	return h.User.CanReach(dir)
}

// CanRead checks that Tor can read a file of its configuration when it reloads. Started as root, it
// reads one that is closed to its user only once, and a reload then drops every service.
func (h *Host) CanRead(path string) error {
	if setting := h.Unit.Hides(path); setting != "" {
		return fmt.Errorf("%s of %s hides %s from Tor; move the file", setting, h.Unit.Name, path)
	}
	return h.User.CanRead(path)
}

// SocketWarning says why Tor may be unable to connect to a backend's socket, or returns "".
func (h *Host) SocketWarning(path string) string {
	if setting := h.Unit.Hides(path); setting != "" {
		return fmt.Sprintf("%s of %s hides the socket %s from Tor; put it under /run", setting, h.Unit.Name, path)
	}
	if err := h.User.CanReach(path); err != nil {
		return err.Error()
	}
	if info, err := os.Stat(path); err == nil && !h.User.May(safepath.Write, path, info) {
		return fmt.Sprintf("Tor's user %s may not write to the socket %s; change its group or mode", h.User.Name, path)
	}
	return h.AppArmorWarning(path, "rw", "/var/lib/tor/")
}

// AppArmorWarning says that Tor's profile may deny a path, unless that lies in the folder which
// Debian's profile allows for its kind, or the profile's local additions name it.
func (h *Host) AppArmorWarning(path, rights, allowed string) string {
	return appArmor{h.Unit.AppArmor, "/sys/module/apparmor/parameters/enabled", "/etc/apparmor.d/local"}.warning(path, rights, allowed)
}

type appArmor struct{ profile, kernelSwitch, localDir string }

func (a appArmor) warning(path, rights, allowed string) string {
	if a.profile == "" || strings.HasPrefix(path, allowed) {
		return ""
	}
	if enabled, _ := os.ReadFile(a.kernelSwitch); !strings.HasPrefix(string(enabled), "Y") {
		return ""
	}
	local := filepath.Join(a.localDir, a.profile)
	if rules, _ := os.ReadFile(local); strings.Contains(string(rules), filepath.Dir(path)+"/") {
		return ""
	}
	return fmt.Sprintf("AppArmor's profile %s may keep Tor from %s; add the line '%[2]s %s,' to %s and reload the profile",
		a.profile, path, rights, local)
}
