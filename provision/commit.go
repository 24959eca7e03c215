package provision

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
	"github.com/onionctl/onionctl/torconf"
)

// commit carries out a plan: the vault, then the folders, then torrc, then Tor. Stopped at any
// point, it leaves files that Tor can start from and that the next apply completes. It reports
// whether the plan is out of date afterwards.
func (j *job) commit(ctx context.Context, p *plan, done *outcome) (touched bool, err error) {
	for _, s := range p.services {
		if !s.store {
			continue
		}
		if err := j.store(s); err != nil {
			return touched, fmt.Errorf("%s: %w", s.Name, err)
		}
		done.did(s.Name, s.vaultAction())
		touched = true
	}
	if !p.activate {
		// A private Tor runs only to show that it loads the services.
		if j.host.Manager == config.Private && !p.tor.Running && len(p.lines()) > 0 {
			if err := j.tor.Start(ctx); err != nil {
				return true, err
			}
			return true, j.confirm(ctx, p)
		}
		return touched, nil
	}
	if err := writeDue(j.cfg.StateDir, p.reloading()); err != nil {
		return touched, err
	}
	failures := j.syncFolders(p, done)
	if failures != nil {
		if p.patch, err = j.patch(p.conf, p.lines()); err != nil {
			return true, errors.Join(failures, err)
		}
	}
	if err := j.activate(ctx, p); err != nil {
		return true, errors.Join(failures, j.rollBack(ctx, p, err, done))
	}
	p.credit(done)
	if failures != nil {
		return true, failures
	}
	for _, s := range p.services {
		if s.open {
			err = errors.Join(err, j.vault.SetPrivate(s.Name, false))
		}
	}
	return true, errors.Join(err, clearDue(j.cfg.StateDir))
}

func (p *plan) reloading() (names []string) {
	for _, s := range p.services {
		if s.reload {
			names = append(names, s.Name)
		}
	}
	return names
}

// credit records what Tor has confirmed.
func (p *plan) credit(done *outcome) {
	done.did("", p.actions...)
	done.diff += diffOf(p.patch.Edits)
	for _, s := range p.services {
		done.did(s.Name, s.torActions...)
		if s.reload && s.wanted != nil {
			done.reloaded[s.Name] = true
		}
		if s.reprove || s.open || s.sync && s.clients != nil || s.reload && (s.live == nil || p.sandboxed()) {
			done.fresh[s.Name] = true
		}
	}
}

// activate patches torrc, has Tor read it, and checks what Tor then runs.
func (j *job) activate(ctx context.Context, p *plan) error {
	if err := j.host.Verify(ctx, p.patch.After); err != nil {
		return fmt.Errorf("verifying the new configuration: %w", err)
	}
	if err := j.writeTorrc(p.patch); err != nil {
		return err
	}
	if p.includeClosed {
		if err := j.host.MakeReadable(j.cfg.Tor.IncludeFile); err != nil {
			return err
		}
	}
	// Only now, or a port that the service is about to lose would be public for a moment.
	for _, s := range p.services {
		if s.open {
			if err := servicedir.SetClients(s.dir, j.host.User, nil); err != nil {
				return err
			}
		}
	}
	if !j.concernsTor(p) {
		return nil
	}
	p.signalled = true
	load := j.tor.Reload
	if !p.tor.Running || p.sandboxed() {
		load = j.tor.Start
	}
	if err := load(ctx); err != nil {
		return err
	}
	return j.confirm(ctx, p)
}

func (j *job) writeTorrc(patch *torconf.Patch) error {
	for _, edit := range patch.Edits {
		if err := j.host.Write(edit); err != nil {
			return err
		}
	}
	return nil
}

// confirm asks Tor what it runs. Its reply to a reload proves nothing.
func (j *job) confirm(ctx context.Context, p *plan) error {
	if err := j.confirmServices(ctx, p.patch.After); err != nil {
		return err
	}
	for _, s := range p.services {
		if s.wanted == nil || s.untouchable() != nil || s.failed {
			continue
		}
		if folder := servicedir.Inspect(s.dir, j.host.User, false); !folder.Confirmed || !same(folder.Address, s.address) {
			return fmt.Errorf("%s: Tor did not write %s to its hostname file, so it has not loaded the key", s.Name, s.address)
		}
	}
	return nil
}

func (j *job) confirmServices(ctx context.Context, conf *torconf.Config) error {
	state, err := j.tor.State(ctx)
	if err != nil {
		return err
	}
	live := byDir(state.Services)
	for _, declared := range conf.Services {
		dir := filepath.Clean(declared.Dir)
		if got := live[dir]; got == nil || declared.Ours && !sameLines(got, &declared.Service) {
			return fmt.Errorf("the service in %s does not run as %s declares it", declared.Dir, declared.Pos.File)
		}
		delete(live, dir)
	}
	for dir := range live {
		return fmt.Errorf("the service in %s still runs, so Tor has not read %s", dir, j.host.Torrc)
	}
	return nil
}
