package provision

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
)

// Status reports each service's level, up to the wanted one, and writes nothing. Its actions are
// those that Apply would take. It returns a report with an error too, unless it could not look.
func Status(ctx context.Context, cfg *config.Config, options Options) (*Report, error) {
	j, err := newJob(ctx, cfg, options, nil)
	if err != nil {
		return nil, err
	}
	defer j.close()
	observed, err := j.observe(ctx)
	if err != nil {
		return nil, err
	}
	p, err := j.diff(observed)
	if err != nil {
		return nil, err
	}
	report := p.report()
	err = errors.Join(observed.torErr, j.climb(ctx, p, report, j.glance), ctx.Err())
	report.Changed = false
	var unhealthy []string
	for i := range report.Services {
		if report.Services[i].Changed = false; !report.Services[i].Healthy {
			unhealthy = append(unhealthy, report.Services[i].Name)
		}
	}
	var below error
	if len(unhealthy) > 0 {
		below = exit.With(exit.Pending, fmt.Errorf("not as wanted: %.200s", strings.Join(unhealthy, ", ")))
	}
	return j.warnings.addTo(report), firstDecides(err, below, p.conflicts())
}

// glance is assess within the time that status has in all. A directory that has not answered by
// then, or a service whose turn has not come, shows nothing to be wrong.
func (j *job) glance(ctx context.Context, s *servicePlan, wanted Level) (finding, error) {
	outOfTime := finding{Loaded, "publication unknown: no directory answered within validate_timeout", true}
	if ctx.Err() != nil {
		return outOfTime, nil //nolint:nilerr // running out of time is a finding, not a failure
	}
	found, err := j.assess(ctx, s, wanted)
	if err != nil && ctx.Err() != nil && (wanted == Published || found.unknown) {
		return outOfTime, nil
	}
	return found, err
}
