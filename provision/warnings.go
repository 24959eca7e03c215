package provision

import (
	"fmt"
	"path/filepath"
	"slices"
)

// warnOf tells of what the plan allows but the operator may not expect.
func (j *job) warnOf(p *plan) {
	j.warn(p.conf.Warnings...)
	j.warn(p.patch.Warnings...)
	if path := j.cfg.Tor.IncludeFile; path != "" {
		j.warn(j.host.AppArmorWarning(path, "r", "/etc/tor/"))
	}
	for _, s := range p.services {
		if s.Absent {
			continue
		}
		warnings := []string{j.host.AppArmorWarning(filepath.Join(s.dir, "**"), "rwk", "/var/lib/tor/")}
		for _, port := range s.Ports {
			if port.Target.Network == "unix" {
				warnings = append(warnings, j.host.SocketWarning(port.Target.Address))
			}
		}
		if s.shutsOut() {
			warnings = append(warnings, "a client that is no longer admitted keeps its open streams until Tor restarts")
		}
		for _, warning := range slices.DeleteFunc(warnings, func(w string) bool { return w == "" }) {
			j.warn(s.Name + ": " + warning)
		}
	}
	for _, n := range p.foreign {
		if n.folder.Address == nil && n.folder.Blocked != nil {
			j.warn(fmt.Sprintf("%s: make sure that this service shares no key with ours; its own was not read: %v", n.Pos, n.folder.Blocked))
		}
	}
	j.warnOfRename(p)
	j.warnOfStrays(p)
}

func (j *job) warnOfRename(p *plan) {
	arriving := slices.IndexFunc(p.services, func(s *servicePlan) bool { return s.searching() && len(s.vault.retired) == 0 })
	if arriving < 0 {
		return
	}
	warn := func(dir string) {
		j.warn(fmt.Sprintf("%s leaves and %s arrives with a new address; if that is a rename, keep the address by giving %[2]s 'import: %[1]s'",
			dir, p.services[arriving].Name))
	}
	for _, n := range p.leavers {
		warn(n.Dir)
	}
	for _, s := range p.services {
		if s.Absent && s.lines != nil {
			warn(s.dir)
		}
	}
}

// warnOfStrays finds services that Tor runs but no file declares, as after SETCONF.
func (j *job) warnOfStrays(p *plan) {
	known := map[string]bool{}
	for _, declared := range p.conf.Services {
		known[filepath.Clean(declared.Dir)] = true
	}
	for _, s := range p.services {
		known[s.dir] = true
	}
	for _, live := range p.tor.Services {
		if !known[filepath.Clean(live.Dir)] && !p.due.exists {
			j.warn(fmt.Sprintf("Tor runs a service in %s that torrc does not declare; the next reload drops it", live.Dir))
		}
	}
}
