package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
)

// relockPatience outlasts another apply's validation, so that a long search is not cut off at its end.
const relockPatience = 30 * time.Minute

// Apply makes the host match the configuration. It returns a report with an error too, unless it
// failed before it had a plan.
func Apply(ctx context.Context, cfg *config.Config, options Options) (*Report, error) {
	j, err := newJob(ctx, cfg, options, nil)
	if err != nil {
		return nil, err
	}
	defer j.close()
	report, err := j.apply(ctx, false)
	return j.warnings.addTo(report), err
}

// Run is Apply for a private Tor, which it then keeps running until ctx ends. It calls ready with
// the report in between. A conflict or a slow network is logged, and stops nothing.
func Run(ctx context.Context, cfg *config.Config, options Options, ready func(*Report)) error {
	if cfg.Tor.Manager != config.Private {
		return exit.With(exit.Usage, errors.New("run keeps a Tor of onionctl's own, so it needs 'manager: private'; for the host's Tor, use apply"))
	}
	j, err := newJob(ctx, cfg, options, options.Log)
	if err != nil {
		return err
	}
	defer j.close()
	report, err := j.apply(ctx, true)
	if report != nil {
		ready(j.warnings.addTo(report))
	}
	switch {
	case !j.tor.Owned() && err == nil:
		return errors.New("there is no service to run; list one under 'services:'")
	case !j.tor.Owned() || ctx.Err() != nil:
		return err
	case err != nil:
		j.Log.Error(err.Error())
	}
	return j.tor.Wait(ctx)
}

// apply works in rounds: what needs no search comes first, so that a revocation waits for no prefix.
func (j *job) apply(ctx context.Context, keepTor bool) (*Report, error) {
	if err := j.refuseEarly(ctx); err != nil {
		return nil, err
	}
	done := newOutcome()
	var searchErr error
	for patience := time.Duration(0); ; patience = relockPatience {
		held, err := j.lock(ctx, patience)
		if err != nil {
			return done.finished(), err
		}
		if patience > 0 { // after a search
			if err := j.reread(); err != nil {
				held.Release()
				return done.finished(), exit.With(exit.Failed, fmt.Errorf("%w\nthe keys that were found are in the vault; apply again", err))
			}
		}
		p, err := j.round(ctx, done, keepTor)
		last := err != nil || searchErr != nil || len(p.searches()) == 0
		if last && err == nil {
			err = firstDecides(p.conflicts(), searchErr, j.validate(ctx, p, done))
		}
		if !keepTor {
			j.tor.Stop() // before the next holder of the lock could come to rely on it
		}
		if held.Release(); last {
			return done.finished(), done.noLongerUsage(err)
		}
		if searchErr = j.search(ctx, p, done); ctx.Err() != nil {
			return done.finished(), fmt.Errorf("%w; the keys found so far are in the vault, so apply again to go on", context.Cause(ctx))
		}
	}
}

// firstDecides joins errors. The first gives the exit status: trying again settles no conflict.
func firstDecides(errs ...error) error {
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) == 0 {
		return nil
	}
	return exit.With(exit.CodeOf(errs[0]), errors.Join(errs...))
}

// refuseEarly keeps a bad configuration from making even the folder that a private Tor's lock needs.
func (j *job) refuseEarly(ctx context.Context) error {
	if j.host.Manager != config.Private || isDir(filepath.Dir(j.host.Torrc)) {
		return nil
	}
	_, err := j.survey(ctx)
	return err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// round does, under the lock, all that needs no search. It returns the host as it is afterwards.
func (j *job) round(ctx context.Context, done *outcome, keepTor bool) (*plan, error) {
	p, err := j.survey(ctx)
	if err != nil {
		return nil, err
	}
	if keepTor && p.tor.Running && !j.tor.Owned() {
		return nil, exit.With(exit.TryAgain, errors.New("another 'onionctl run' keeps this Tor; 'onionctl apply' changes its services"))
	}
	done.show(p)
	j.protectVault(p, done)
	if down := j.checkUp(p); down != nil {
		return nil, errors.Join(down, j.mendForStart(p, done))
	}
	// Once files change, an interrupt waits for Tor's confirmation or for the rollback.
	steady := context.WithoutCancel(ctx)
	touched, err := j.commit(steady, p, done)
	if touched {
		if after, observeErr := j.observe(steady); observeErr != nil {
			err = errors.Join(err, observeErr)
		} else if p, observeErr = j.diff(after); observeErr != nil {
			err = errors.Join(err, observeErr)
		} else {
			done.show(p)
		}
	}
	return p, err
}

func (j *job) reread() error {
	if j.Reread == nil {
		return nil
	}
	cfg, err := j.Reread()
	if err != nil {
		return err
	}
	if cfg.StateDir != j.cfg.StateDir || !reflect.DeepEqual(cfg.Tor, j.cfg.Tor) {
		return fmt.Errorf("state_dir or tor changed in %s during the search", cfg.Path)
	}
	j.cfg = cfg
	return j.checkImports()
}
