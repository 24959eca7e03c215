package provision

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/torconf"
)

// plan is what makes the host match the configuration, short of the keys that must be searched for.
type plan struct {
	*observation
	services []*servicePlan
	// staying are leavers that hold the key of a service in conflict, whose dir has changed.
	staying []*neighbour
	patch   *torconf.Patch
	// activate means that Tor must read its files again, or start.
	activate bool
	// signalled means that Tor has been told to.
	signalled bool
	actions   []string

	validate Level
	offline  bool
}

// diff compares the configuration with the observation.
func (j *job) diff(o *observation) (*plan, error) {
	p := &plan{observation: o, validate: Level(j.cfg.Validate)}
	taken := o.servedAddresses()
	for _, state := range o.states {
		s := planService(state, taken)
		if p.services = append(p.services, s); s.wanted != nil && s.address != nil && taken[*s.address] == "" {
			taken[*s.address] = s.dir
		}
		p.planLoading(s, j.host.Manager)
	}
	p.planLeavers()
	var err error
	if p.patch, err = j.patch(o.conf, p.lines()); err != nil {
		return nil, err
	}
	p.offline = o.tor.Info.NetworkDisabled
	if !o.tor.Answers {
		p.offline = j.cfg.Tor.Offline || p.patch.After.Value("DisableNetwork") == "1"
	}
	j.planTor(p)
	return p, nil
}

// servedAddresses gives the addresses that are in use to those who have them now.
func (o *observation) servedAddresses() map[onion.Address]string {
	taken := map[onion.Address]string{}
	for _, s := range slices.Backward(o.states) {
		if s.lines != nil && !s.Absent && s.folder.Address != nil {
			taken[*s.folder.Address] = s.dir
		}
	}
	for _, n := range o.foreign {
		if n.folder.Address != nil {
			taken[*n.folder.Address] = n.Dir
		}
	}
	return taken
}

// planLoading finds a service whose files are right, but which Tor does not run as they say.
func (p *plan) planLoading(s *servicePlan, manager config.Manager) {
	unconfirmed := !s.folder.Confirmed && s.untouchable() == nil
	stale := p.tor.Answers && !sameLines(s.live, s.wanted)
	silent := !p.tor.Answers && manager != config.Private // a private Tor is stopped by design
	if !s.reload && s.wanted != nil && (unconfirmed || stale || silent || p.due.services[s.Name]) {
		s.reload = true
		s.torActions.add("have Tor load it")
	}
}

func (p *plan) planLeavers() {
	for _, n := range p.leavers {
		if slices.ContainsFunc(p.services, func(s *servicePlan) bool {
			return s.conflict != nil && !s.Absent && s.wanted == nil && same(s.vault.address, n.folder.Address) && s.safeAsItIs(n.folder)
		}) {
			p.staying = append(p.staying, n)
		} else {
			p.actions = append(p.actions, fmt.Sprintf("take %s out of Tor; its key stays", n.Dir))
		}
	}
}

func (j *job) planTor(p *plan) {
	for _, edit := range p.patch.Edits {
		p.actions = append(p.actions, "patch "+edit.Path)
	}
	if path := j.cfg.Tor.IncludeFile; path != "" && p.includeClosed {
		p.actions = append(p.actions, "make "+path+" readable to Tor")
	}
	p.activate = len(p.actions) > 0 || p.due.exists || slices.ContainsFunc(p.services, func(s *servicePlan) bool { return s.reload })
	if p.activate && j.concernsTor(p) {
		p.actions = append(p.actions, p.loadAction())
	}
}

// concernsTor is false for a Tor that gets its control port with a first service, while there is none.
// Nothing could confirm a reload, and a private Tor would start with no settings at all.
func (j *job) concernsTor(p *plan) bool { return p.tor.Answers || j.portDue(p.patch.After) }

func (p *plan) loadAction() string {
	switch {
	case !p.tor.Running:
		return "start Tor"
	case p.sandboxed():
		return "restart Tor, as a reload kills it under Sandbox 1"
	}
	return "reload Tor"
}

// vaultActions are kept apart from p.actions, as they need nothing of Tor.
func (p *plan) vaultActions() []string {
	if len(p.exposed) == 0 {
		return []string{}
	}
	return []string{fmt.Sprintf("close the vault to other users: %.200s", strings.Join(p.exposed, ", "))}
}

func (p *plan) sandboxed() bool { return p.tor.Info.Sandbox || p.conf.Value("Sandbox") == "1" }

// lines returns the services of our block.
func (p *plan) lines() []torconf.Service {
	return p.collect(func(s *servicePlan) *torconf.Service { return s.wanted })
}

// finalLines returns the services of our block once every key is found.
func (p *plan) finalLines() []torconf.Service {
	return p.collect(func(s *servicePlan) *torconf.Service {
		if s.searching() {
			return new(s.render())
		}
		return s.wanted
	})
}

func (p *plan) collect(linesOf func(*servicePlan) *torconf.Service) (services []torconf.Service) {
	for _, s := range p.services {
		if lines := linesOf(s); lines != nil {
			services = append(services, *lines)
		}
	}
	for _, n := range p.staying {
		services = append(services, n.Service)
	}
	return services
}

// patch makes our block hold these services. A Tor gets our control socket with its first service.
func (j *job) patch(conf *torconf.Config, services []torconf.Service) (*torconf.Patch, error) {
	block := torconf.Block{Owner: j.cfg.Path, Services: services, IncludeFile: j.cfg.Tor.IncludeFile}
	if len(services) > 0 || hasOurGlobals(conf) {
		block.Globals = j.host.Globals
	}
	return conf.Patch(block)
}

func (p *plan) searches() []*servicePlan {
	return slices.DeleteFunc(slices.Clone(p.services), func(s *servicePlan) bool { return !s.searching() })
}

func (p *plan) conflicts() error {
	var conflicts []error
	for _, s := range p.services {
		if s.conflict != nil {
			conflicts = append(conflicts, fmt.Errorf("%s: %w", s.Name, s.conflict))
		}
	}
	return errors.Join(conflicts...)
}
