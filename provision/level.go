package provision

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/internal/control"
)

const (
	fetchPatience  = 15 * time.Second
	probePatience  = time.Minute
	uploadPatience = 15 * time.Second // before the directories are asked instead
	retryPause     = 2 * time.Second
	parallelChecks = 32
)

// finding is a level with the evidence for it.
type finding struct {
	level    Level
	evidence string
	// unknown means that the next level could be neither shown nor ruled out.
	unknown bool
}

func (p *plan) wantedLevel(s *servicePlan) Level {
	switch {
	case s.Absent:
		return Missing
	case p.offline:
		return Loaded
	case p.validate == Reachable && (s.Clients != nil || s.wasPrivate() && !s.Public):
		return Published // we hold no client's key
	}
	return p.validate
}

// observedLevel judges a service as far as the files and Tor's settings can, which is up to Loaded.
func (p *plan) observedLevel(s *servicePlan) (Level, string) {
	listed := s.lines != nil || s.declared != nil
	switch {
	case !listed && s.live != nil:
		return Loaded, "Tor still runs it, but torrc no longer has it"
	case !listed:
		return Missing, "it is not in torrc"
	case s.folder.Blocked != nil:
		return Configured, "its folder cannot be inspected"
	case s.folder.Address == nil:
		return Missing, "its folder has no valid key"
	case p.torErr != nil:
		return Configured, p.torErr.Error()
	case !p.tor.Running:
		return Configured, "Tor is not running"
	case !p.tor.Answers:
		return Configured, "Tor's control port is not open"
	case s.live == nil || s.lines != nil && !sameLines(s.live, s.lines):
		return Configured, "Tor does not run it as torrc declares it"
	case !s.folder.Confirmed || p.due.services[s.Name]:
		return Configured, "Tor has not confirmed its files"
	}
	return Loaded, "Tor lists its folder and has written its hostname"
}

// assess looks for the levels above Loaded, once.
func (j *job) assess(ctx context.Context, s *servicePlan, wanted Level) (finding, error) {
	conn, address := j.tor.Conn, *s.folder.Address
	if built, err := conn.DescriptorBuilt(ctx, address); err != nil || !built {
		percent, bootErr := conn.Bootstrap(ctx)
		return finding{level: Loaded, evidence: fmt.Sprintf("Tor has no descriptor for it yet, and is %d%% bootstrapped", percent)}, errors.Join(err, bootErr)
	}
	found, err := j.assessPublished(ctx, s)
	if err != nil || wanted != Reachable || found.level != Published && !found.unknown {
		return found, err
	}
	for _, port := range s.Ports {
		reach, err := conn.Probe(ctx, address, port.Virtual, probePatience)
		switch {
		case errors.Is(err, control.ErrNoSocks):
			return finding{level: found.level, evidence: control.ErrNoSocks.Error()}, err
		case err != nil:
			found.unknown = false // the service had its chance to answer
			return found, err
		case reach == control.Unpublished:
			return finding{level: Loaded, evidence: reach.String()}, nil
		case reach == control.NoAnswer:
			return finding{level: found.level, evidence: reach.String()}, nil
		case reach != control.Reachable:
			return finding{level: Published, evidence: fmt.Sprintf("port %d: %v", port.Virtual, reach)}, nil
		}
	}
	return finding{level: Reachable, evidence: control.Reachable.String()}, nil
}

func (j *job) assessPublished(ctx context.Context, s *servicePlan) (finding, error) {
	if j.tor.Watcher != nil && j.tor.Watcher.Uploaded(*s.folder.Address) {
		return finding{level: Published, evidence: "a directory accepted its descriptor"}, nil
	}
	result, err := j.tor.Conn.Fetch(ctx, *s.folder.Address, fetchPatience)
	switch result {
	case control.FetchReceived:
		return finding{level: Published, evidence: "a directory gave out its descriptor"}, err
	case control.FetchNotFound:
		return finding{level: Loaded, evidence: "the directory that was asked has no descriptor for it"}, err
	}
	return finding{Loaded, "publication unknown: no directory answered, and Tor asks each at most every 15 minutes", true}, err
}

// climb runs look, a few at a time, for each loaded service that is wanted higher, and enters what
// it finds in the report.
func (j *job) climb(ctx context.Context, p *plan, report *Report, look func(context.Context, *servicePlan, Level) (finding, error)) error {
	ctx, cancel := context.WithTimeout(ctx, j.cfg.ValidateTimeout)
	defer cancel()
	var group sync.WaitGroup
	slots := make(chan struct{}, parallelChecks)
	faults := make([]error, len(p.services))
	for i, s := range p.services {
		entry := &report.Services[i]
		if entry.Level != Loaded || entry.Wanted.Rank() <= Loaded.Rank() || s.folder.Address == nil {
			continue
		}
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			found, err := look(ctx, s, entry.Wanted)
			if found.level == "" {
				return // it was not looked at
			}
			entry.Level, entry.Evidence = found.level, found.evidence
			entry.Healthy = entry.Healthy && (found.level == entry.Wanted || found.unknown && err == nil)
			if err != nil && ctx.Err() == nil {
				faults[i] = fmt.Errorf("%s: %w", s.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(faults...)
}

// validate waits for each changed service to reach its level. A slow network is no reason to roll back.
func (j *job) validate(ctx context.Context, p *plan, done *outcome) error {
	var announce sync.Once
	err := j.climb(ctx, p, done.report, func(ctx context.Context, s *servicePlan, wanted Level) (finding, error) {
		if awaited := done.reloaded[s.Name] && s.conflict == nil; !awaited {
			return finding{}, nil
		}
		announce.Do(func() {
			j.Log.Info(fmt.Sprintf("Tor has loaded the changes; waiting up to %v for the level %s", j.cfg.ValidateTimeout, p.validate))
		})
		return j.await(ctx, s, wanted, done.fresh[s.Name])
	})
	if ctx.Err() != nil || err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	var late []error
	for _, entry := range done.report.Services {
		if !entry.Healthy && entry.Conflict == "" && done.reloaded[entry.Name] && entry.Level.Rank() >= Loaded.Rank() {
			late = append(late, fmt.Errorf("%s is %s but not %s after %v: %s; it stays in Tor, and 'onionctl status' follows it",
				entry.Name, entry.Level, entry.Wanted, j.cfg.ValidateTimeout, entry.Evidence))
		}
	}
	return exit.With(exit.TryAgain, errors.Join(late...))
}

// await assesses a service until it reaches its level or ctx ends, and returns the last whole finding.
func (j *job) await(ctx context.Context, s *servicePlan, wanted Level, fresh bool) (finding, error) {
	last := finding{level: Loaded, evidence: "no directory has accepted its descriptor"}
	for wait := fresh; ctx.Err() == nil; wait = true {
		if wait {
			j.pause(ctx, s)
		}
		found, err := j.assess(ctx, s, wanted)
		if ctx.Err() != nil {
			break
		}
		if err != nil || found.level == wanted || found.unknown && !fresh {
			return found, err
		}
		last, last.unknown = found, false
	}
	return last, nil //nolint:nilerr // running out of time is a finding, not a failure
}

// pause waits for an upload, or for a moment if there has been one: other directories may lag behind.
func (j *job) pause(ctx context.Context, s *servicePlan) {
	watcher, address := j.tor.Watcher, *s.folder.Address
	if watcher != nil && !watcher.Uploaded(address) {
		waiting, cancel := context.WithTimeout(ctx, uploadPatience)
		defer cancel()
		if watcher.AwaitUploaded(waiting, address) == nil {
			return
		}
	}
	select {
	case <-ctx.Done():
	case <-time.After(retryPause):
	}
}
