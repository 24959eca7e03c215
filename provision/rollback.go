package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/manager"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
	"github.com/onionctl/onionctl/torconf"
)

// rollBack puts Tor's configuration back after a failed activation, and brings Tor up with it. It
// removes no key and readmits no client. It returns the cause with the state that Tor is left in.
func (j *job) rollBack(ctx context.Context, p *plan, cause error, done *outcome) error {
	var faults []error
	for _, s := range p.services {
		faults = append(faults, j.restoreFolder(s))
	}
	for _, edit := range slices.Backward(p.patch.Edits) {
		faults = append(faults, j.host.Undo(edit))
	}
	safe, settled := j.safeLines(p)
	if len(safe) < len(p.oldLines()) || len(p.conf.Warnings) > 0 {
		faults = append(faults, j.setBlock(p, safe))
	}
	state := "the files are back, but for new keys and client files"
	if err := errors.Join(faults...); err != nil {
		state = "putting the files back failed: " + err.Error()
	}
	if p.signalled {
		done.did("", "roll back")
	}
	switch err := j.revive(ctx, p, safe, settled); {
	case errors.Is(err, errLeftAlone):
	case err == nil:
		state += "; Tor is running with its old services"
	case errors.Is(err, manager.ErrCannotStart):
		state += "; Tor is down, and onionctl cannot start it: start it yourself"
	default:
		state += fmt.Sprintf("; Tor did not recover fully: %v", err)
	}
	return fmt.Errorf("%w\n%s", cause, state)
}

// restoreFolder undoes the two changes to a folder that the old torrc could not live with.
func (j *job) restoreFolder(s *servicePlan) error {
	if s.lines == nil || s.failed {
		return nil
	}
	if clients := s.folder.ValidClients(); s.open && len(clients) > 0 {
		if err := servicedir.SetClients(s.dir, j.host.User, clients); err != nil {
			return err
		}
	}
	if !s.rekeys() {
		return nil
	}
	old, err := j.retiredKey(s)
	if err != nil {
		return err
	}
	defer old.Wipe()
	current, err := expect(s.address)(j.vault.Load(s.Name))
	if err != nil {
		return err
	}
	defer current.Wipe()
	return servicedir.Sync(s.dir, j.host.User, servicedir.Want{Key: old, Replaces: current})
}

// oldLines returns the services that our block had.
func (p *plan) oldLines() (services []torconf.Service) {
	for _, declared := range p.conf.Services {
		if declared.Ours {
			services = append(services, declared.Service)
		}
	}
	return services
}

// safeLines returns the old services that Tor can load as their folders are now, and those of them
// that no unconfirmed change has touched.
func (j *job) safeLines(p *plan) (safe, settled []torconf.Service) {
	for _, s := range p.services {
		if s.lines == nil || s.declared != nil || len(s.lines.Ports) == 0 || !s.safeAsItIs(servicedir.Inspect(s.dir, j.host.User, false)) {
			continue
		}
		if safe = append(safe, *s.lines); !s.reload {
			settled = append(settled, *s.lines)
		}
	}
	for _, n := range p.leavers {
		if len(n.Ports) > 0 && loadable(n.folder) && (n.folder.Guarded() || !j.recordedPrivate(n)) {
			safe = append(safe, n.Service)
		}
	}
	return safe, settled
}

// recordedPrivate errs on the private side.
func (j *job) recordedPrivate(n *neighbour) bool {
	names, err := j.vault.Names()
	return err != nil || len(n.folder.Clients) > 0 || slices.ContainsFunc(names, func(name string) bool {
		v, err := j.observeVault(name)
		return err != nil || v.private && same(v.address, n.folder.Address)
	})
}

func (j *job) setBlock(p *plan, services []torconf.Service) error {
	conf, err := j.host.Load(p.oldLines()) // the file that is back may lack its markers
	if err != nil {
		return err
	}
	patch, err := j.patch(conf, services)
	if err != nil {
		return err
	}
	return j.writeTorrc(patch)
}

var errLeftAlone = errors.New("nothing needs reviving")

// revive has Tor run the restored files. If the old block is itself what Tor cannot start from, as
// after a crash or an edit by hand, it gives up our services to save the others.
func (j *job) revive(ctx context.Context, p *plan, safe, settled []torconf.Service) error {
	private := j.host.Manager == config.Private
	if private && !p.tor.Running {
		j.tor.Stop()
		return errLeftAlone
	}
	conf, err := j.host.Load(nil)
	if err != nil {
		return err
	}
	// A Tor that has not been disturbed is reloaded only to shut out those whom its files no longer admit.
	if !p.signalled && (!slices.ContainsFunc(p.services, (*servicePlan).shutsOut) || j.host.Verify(ctx, conf) != nil) {
		return errLeftAlone
	}
	if state, err := j.tor.Observe(ctx, false); err == nil && state.Answers && !p.sandboxed() {
		if j.tor.Reload(ctx) == nil && j.confirmServices(ctx, conf) == nil {
			return nil
		}
	} else if err != nil && state.Running && j.host.Manager != config.Systemd {
		return err
	}
	if private && !j.tor.Owned() {
		return manager.ErrCannotStart
	}
	start := j.tor.Start
	if !j.portDue(conf) {
		start = j.tor.StartWithoutPort
	}
	failure := start(ctx)
	if failure == nil || errors.Is(failure, manager.ErrCannotStart) || errors.Is(failure, manager.ErrSilent) {
		return failure
	}
	for _, fewer := range [][]torconf.Service{safe, settled, nil} {
		if j.setBlock(p, fewer) != nil || start(ctx) != nil {
			continue
		}
		if len(fewer) == len(safe) {
			return nil // a stray line in the block was at fault
		}
		return fmt.Errorf("it runs, but only without %d of onionctl's services: %w", len(safe)-len(fewer), failure)
	}
	return errors.Join(failure, j.setBlock(p, safe))
}
