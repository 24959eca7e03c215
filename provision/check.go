package provision

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/control"
	"github.com/onionctl/onionctl/provision/internal/host"
	"github.com/onionctl/onionctl/torconf"
)

// check finds what would make the plan fail, before a search that may take hours. A fault outside
// our block and folders is refused, since the reload that we need would bring it down on Tor.
func (j *job) check(ctx context.Context, p *plan) error {
	j.warnOf(p)
	faults := errors.Join(j.checkDaemon(p), j.checkFiles(p), j.checkForeign(p))
	if !p.activate && len(p.searches()) == 0 {
		if faults != nil {
			j.warn("the next change will be refused: " + faults.Error())
		}
		return nil
	}
	if faults != nil {
		return fmt.Errorf("%w\nnothing was changed", faults)
	}
	return j.checkText(ctx, p)
}

// checkUp refuses a Tor that is down and that we cannot start.
func (j *job) checkUp(p *plan) error {
	if j.host.Manager != config.Control || p.tor.Running {
		return nil
	}
	advice := "start Tor, which onionctl can do only through systemd"
	if j.host.PortAwaitsReload {
		advice += ", and send it SIGHUP: with both User and DisableNetwork 1, Tor opens its socket only on a reload"
	}
	return fmt.Errorf("control port %s: %w; %s", j.host.Control, control.ErrNotListening, advice)
}

func (j *job) checkDaemon(p *plan) error {
	info := p.tor.Info
	inWorkDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(j.host.WorkDir, path)
	}
	switch dataDir := p.conf.Value("DataDirectory"); {
	case p.sandboxed() && j.host.Manager != config.Systemd:
		return errors.New("a reload kills Tor under Sandbox 1, and onionctl can restart Tor only through systemd; turn Sandbox off and restart Tor")
	case !p.tor.Answers:
	case !host.SameFile(inWorkDir(info.Torrc), j.host.Torrc):
		return fmt.Errorf("the Tor on %s reads %s, not %s; correct tor.torrc or tor.control", j.host.Control, info.Torrc, j.host.Torrc)
	case info.IgnoresTorrcOnReload:
		return errors.New("a controller has set __ReloadTorrcOnSIGHUP 0, so Tor would ignore torrc; restart Tor without it")
	case dataDir != "" && info.DataDir != "" && !j.host.Overrides("DataDirectory") && filepath.Clean(dataDir) != filepath.Clean(info.DataDir):
		return fmt.Errorf("torrc moves DataDirectory from %s to %s, and Tor exits on such a reload; restart Tor first", info.DataDir, dataDir)
	}
	return nil
}

func (j *job) checkFiles(p *plan) error {
	var faults []error
	for _, path := range p.patch.After.Files() {
		if ours := j.cfg.Tor.IncludeFile; p.includeClosed && host.SameFile(path, ours) {
			faults = append(faults, j.host.User.CanReach(path))
		} else {
			faults = append(faults, j.host.CanRead(path))
		}
	}
	return errors.Join(faults...)
}

func (j *job) checkForeign(p *plan) error {
	var faults []error
	live := byDir(p.tor.Services)
	for _, n := range p.foreign {
		fault := n.folder.Fatal
		switch {
		case fault != nil:
		case !n.folder.Exists && !isDir(filepath.Dir(n.RealDir)):
			fault = fmt.Errorf("the parent of %s does not exist", n.Dir)
		case n.folder.Address == nil && n.folder.Blocked == nil && live[filepath.Clean(n.Dir)] != nil:
			fault = fmt.Errorf("%s has lost its key, and Tor would make another address", n.Dir)
		case n.folder.FailsOpen():
			fault = fmt.Errorf("every client file in %s is malformed or closed to Tor's user, which leaves the service open to everyone",
				filepath.Join(n.Dir, "authorized_clients"))
		case !n.folder.Confirmed && n.folder.Blocked == nil:
			fault = j.host.CanUse(n.RealDir)
		default:
			fault = j.host.User.CanReach(n.RealDir)
		}
		if fault != nil {
			faults = append(faults, fmt.Errorf("%s: a reload would break this service, which is not onionctl's, or Tor itself: %w; mend or remove it", n.Pos, fault))
		}
	}
	return errors.Join(faults...)
}

// checkText has Tor judge the torrc that the finished apply would leave.
func (j *job) checkText(ctx context.Context, p *plan) error {
	verify := func(services []torconf.Service) error {
		patch, err := j.patch(p.conf, services)
		if err != nil {
			return err
		}
		return j.host.VerifyText(ctx, patch.After)
	}
	err := verify(p.finalLines())
	if !errors.As(err, new(host.Refusal)) {
		return err
	}
	if outside := verify(nil); outside != nil && j.host.Manager != config.Private {
		return fmt.Errorf("%s is broken outside onionctl's block, so nothing was changed; Tor says:%w", j.host.Torrc, outside)
	}
	return exit.With(exit.Usage, fmt.Errorf("%s has settings that Tor refuses:%w", j.cfg.Path, err))
}
