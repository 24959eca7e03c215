package systemd

import (
	"path"
	"strings"
)

type visibility int

const (
	writable visibility = iota
	readOnly
	hidden
)

// mount is what one setting of a unit does to a path and all below it.
type mount struct {
	path       string
	visibility visibility
	setting    string
}

// mountsOf lists the unit's view of the file system. For one path, a later entry overrides an earlier.
func mountsOf(all properties) (mounts []mount) {
	add := func(setting string, v visibility, paths ...string) {
		for _, p := range paths {
			mounts = append(mounts, mount{path.Clean(strings.TrimLeft(p, "-+")), v, setting})
		}
	}
	switch property[string](all, "ProtectSystem") {
	case "strict":
		add("ProtectSystem", readOnly, "/")
	case "full":
		add("ProtectSystem", readOnly, "/usr", "/boot", "/efi", "/etc")
	case "yes":
		add("ProtectSystem", readOnly, "/usr", "/boot", "/efi")
	}
	switch property[string](all, "ProtectHome") {
	case "yes", "tmpfs":
		add("ProtectHome", hidden, "/home", "/root", "/run/user")
	case "read-only":
		add("ProtectHome", readOnly, "/home", "/root", "/run/user")
	}
	if property[bool](all, "PrivateTmp") {
		add("PrivateTmp", hidden, "/tmp", "/var/tmp")
	}
	for setting, parent := range map[string]string{"StateDirectory": "/var/lib", "RuntimeDirectory": "/run"} {
		for _, name := range property[[]string](all, setting) {
			add(setting, writable, path.Join(parent, name))
		}
	}
	add("ReadWritePaths", writable, property[[]string](all, "ReadWritePaths")...)
	add("ReadOnlyPaths", readOnly, property[[]string](all, "ReadOnlyPaths")...)
	for setting, v := range map[string]visibility{"BindPaths": writable, "BindReadOnlyPaths": readOnly} {
		for _, bind := range property[[][]any](all, setting) {
			if target, ok := bind[1].(string); ok {
				add(setting, v, target)
			}
		}
	}
	add("InaccessiblePaths", hidden, property[[]string](all, "InaccessiblePaths")...)
	return mounts
}

// governing returns the innermost mount that holds a path.
func (u Unit) governing(file string) (found mount) {
	for _, m := range u.mounts {
		holds := m.path == "/" || file == m.path || strings.HasPrefix(file, m.path+"/")
		if holds && len(m.path) >= len(found.path) {
			found = m
		}
	}
	return found
}

// Hides returns the setting that keeps the unit from seeing an absolute path, or "".
func (u Unit) Hides(path string) string {
	if m := u.governing(path); m.visibility == hidden {
		return m.setting
	}
	return ""
}

// Protects returns the setting that keeps the unit from writing an absolute path, or "".
func (u Unit) Protects(path string) string {
	if m := u.governing(path); m.visibility != writable {
		return m.setting
	}
	return ""
}
