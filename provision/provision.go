// Package provision makes a host run the onion services of a configuration.
//
// Data runs one way: the configuration and what is observed on the host give a plan, by a pure
// comparison that Plan, Status and Apply share, and only Apply carries it out. The files are the
// only state.
package provision

import (
	"context"
	"log/slog"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/host"
	"github.com/onionctl/onionctl/provision/internal/manager"
	"github.com/onionctl/onionctl/provision/internal/vault"
	"github.com/onionctl/onionctl/search"
)

// Options say where to report. The zero value is silent.
type Options struct {
	Log      *slog.Logger
	Progress func(search.Progress)
	// Reread returns the configuration as it is after a search. Without it, an apply that has searched
	// for hours would undo what the file has revoked meanwhile.
	Reread func() (*config.Config, error)
}

// job is one command's work on one Tor.
type job struct {
	Options
	cfg      *config.Config
	host     *host.Host
	tor      *manager.Tor
	vault    vault.Vault
	warnings *warningLog
}

// newJob finds the Tor. A private one logs to torLog, if that is not nil. Close the job.
func newJob(ctx context.Context, cfg *config.Config, options Options, torLog *slog.Logger) (*job, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	j := &job{Options: options, cfg: cfg, vault: vault.At(cfg.StateDir), warnings: &warningLog{Handler: options.Log.Handler()}}
	j.Log = slog.New(j.warnings)
	var err error
	if j.host, err = host.Discover(ctx, cfg); err != nil {
		return nil, err
	}
	if err := j.checkImports(); err != nil {
		return nil, err
	}
	j.tor, err = manager.New(j.host, torLog)
	return j, err
}

func (j *job) close() { j.tor.Close() }

func (j *job) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" {
			j.Log.Warn(warning)
		}
	}
}

// survey observes the host and returns a checked plan. It writes nothing.
func (j *job) survey(ctx context.Context) (*plan, error) {
	observed, err := j.observe(ctx)
	if err != nil {
		return nil, err
	}
	if observed.torErr != nil {
		return nil, observed.torErr
	}
	p, err := j.diff(observed)
	if err != nil {
		return nil, err
	}
	return p, j.check(ctx, p)
}

// Plan reports what Apply would do, and writes nothing. With conflicts it returns both a report and
// an error.
func Plan(ctx context.Context, cfg *config.Config, options Options) (*Report, error) {
	j, err := newJob(ctx, cfg, options, nil)
	if err != nil {
		return nil, err
	}
	defer j.close()
	p, err := j.survey(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.checkUp(p); err != nil {
		return nil, err
	}
	report, err := j.preview(p)
	if err != nil {
		return nil, err
	}
	if report.Search, err = j.estimate(ctx, p); err != nil {
		return nil, err
	}
	return j.warnings.addTo(report), p.conflicts()
}
