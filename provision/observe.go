package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/manager"
	"github.com/onionctl/onionctl/provision/internal/safepath"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
	"github.com/onionctl/onionctl/provision/internal/vault"
	"github.com/onionctl/onionctl/torconf"
)

// observation is all that a plan depends on. It holds no secret.
type observation struct {
	conf   *torconf.Config
	tor    manager.State
	torErr error // why the control port gave no state
	due    dueRecord
	states []*serviceState
	// exposed are the parts of the vault that other users have rights to.
	exposed []string
	// includeClosed means that our include file is there, but Tor's user may not read it.
	includeClosed bool
	// leavers are in our block but not in the configuration; foreign are outside our block.
	leavers, foreign []*neighbour
}

// serviceState is what the host holds for one service of the configuration.
type serviceState struct {
	config.Service
	dir      string
	folder   servicedir.Folder
	unusable error // why Tor could not use dir
	vault    vaultState
	imported *importState

	lines    *torconf.Service  // in our block
	declared *torconf.Position // outside our block
	live     *torconf.Service  // in the running Tor
}

type vaultState struct {
	address *onion.Address
	damage  error
	private bool
	retired []string // folders
	// retiredPrivate keeps a service private between one key and the next.
	retiredPrivate bool
}

// neighbour is a service in torrc that the configuration does not list.
type neighbour struct {
	torconf.Declared
	folder servicedir.Folder
}

func (j *job) observe(ctx context.Context) (*observation, error) {
	o := &observation{}
	var reclaim []torconf.Service
	for _, service := range j.cfg.Services {
		s, err := j.observeService(service)
		if err != nil {
			return nil, err
		}
		if o.states = append(o.states, s); s.vault.address != nil && !s.Absent {
			reclaim = append(reclaim, s.render())
		}
	}
	var err error
	if o.conf, err = j.host.Load(reclaim); err != nil {
		return nil, err
	}
	if err := j.observeTorrc(o); err != nil {
		return nil, err
	}
	if info, err := os.Stat(j.cfg.Tor.IncludeFile); err == nil {
		o.includeClosed = !j.host.User.May(safepath.Read, j.cfg.Tor.IncludeFile, info)
	}
	if o.due, err = readDue(j.cfg.StateDir); err != nil {
		return nil, err
	}
	if o.exposed, err = j.vault.Exposed(); err != nil {
		j.warn(fmt.Sprintf("cannot check the modes in %s: %v", j.cfg.StateDir, err))
	}
	o.tor, o.torErr = j.tor.Observe(ctx, j.portDue(o.conf))
	live := byDir(o.tor.Services)
	for _, s := range o.states {
		if s.live = live[s.dir]; s.lines != nil {
			s.live = live[filepath.Clean(s.lines.Dir)]
		}
	}
	return o, nil
}

// portDue reports whether a configuration opens the control port that we dial.
func (j *job) portDue(conf *torconf.Config) bool {
	return len(j.host.Globals) == 0 || hasOurGlobals(conf)
}

func hasOurGlobals(conf *torconf.Config) bool {
	return slices.ContainsFunc(conf.Settings("ControlSocket"), func(s torconf.Setting) bool { return s.Ours })
}

// byDir indexes services by their cleaned folders, as people and Debian's torrc end them with a slash.
func byDir(services []torconf.Service) map[string]*torconf.Service {
	index := make(map[string]*torconf.Service, len(services))
	for i := range services {
		index[filepath.Clean(services[i].Dir)] = &services[i]
	}
	return index
}

func (j *job) observeService(service config.Service) (s *serviceState, err error) {
	s = &serviceState{Service: service, dir: j.host.Dir(service)}
	s.folder, s.unusable = servicedir.Inspect(s.dir, j.host.User, false), j.host.CanUse(s.dir)
	if s.vault, err = j.observeVault(service.Name); err != nil {
		return nil, err
	}
	if service.Import != "" && !service.Absent {
		s.imported, err = j.observeImport(service, s.vault.address != nil)
	}
	return s, err
}

func (j *job) observeVault(name string) (v vaultState, err error) {
	if v.retired, err = j.vault.Retired(name); err != nil {
		return v, err
	}
	if v.private, err = j.vault.Private(name); err != nil {
		return v, err
	}
	key, damage := j.vault.Load(name)
	if v.damage = damage; key != nil {
		v.address = new(key.Address())
		key.Wipe()
		return v, nil
	}
	for _, dir := range v.retired {
		private, err := vault.IsPrivate(dir)
		if err != nil {
			return v, err
		}
		v.retiredPrivate = v.retiredPrivate || private
	}
	return v, nil
}

// hasRetired reports whether the service has given up a key.
func (v vaultState) hasRetired(address *onion.Address) bool {
	return address != nil && !same(address, v.address) &&
		slices.ContainsFunc(v.retired, func(dir string) bool { return filepath.Base(dir) == address.String() })
}

func same(a, b *onion.Address) bool { return a != nil && b != nil && *a == *b }

// observeTorrc tells the services in torrc apart by their folders, with links followed.
func (j *job) observeTorrc(o *observation) error {
	files := torconf.Overlay(nil, nil)
	states := make(map[string]*serviceState, len(o.states))
	var faults []error
	for _, s := range o.states {
		resolved := files.Resolve(s.dir)
		if other := states[resolved]; other != nil {
			faults = append(faults, fmt.Errorf("the services %s and %s have one directory, %s; give each its own", other.Name, s.Name, resolved))
		}
		if states[resolved] = s; j.host.DataDir != "" && within(files.Resolve(j.host.DataDir), resolved) {
			faults = append(faults, fmt.Errorf("the dir of %s is or holds Tor's data directory; name a folder for this service alone", s.Name))
		}
	}
	for _, declared := range o.conf.Services {
		s := states[declared.RealDir]
		if s != nil && declared.Ours {
			s.lines = &declared.Service
			continue
		} else if s != nil {
			s.declared = &declared.Pos
		}
		n := &neighbour{declared, j.inspectDeclared(declared)}
		if declared.Ours {
			o.leavers = append(o.leavers, n)
		} else {
			o.foreign = append(o.foreign, n)
		}
	}
	return exit.With(exit.Usage, errors.Join(faults...))
}

func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (j *job) inspectDeclared(declared torconf.Declared) servicedir.Folder {
	dir := declared.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(j.host.WorkDir, dir)
	}
	if declared.Dir != "" && declared.Dir[len(declared.Dir)-1] == '/' {
		dir += "/" // Tor then follows a link
	}
	groupReadable := slices.Contains(declared.Options, torconf.Option{Name: "HiddenServiceDirGroupReadable", Value: "1"})
	return servicedir.Inspect(dir, j.host.User, groupReadable)
}
