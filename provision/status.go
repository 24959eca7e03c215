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
	err = errors.Join(observed.torErr, j.climb(ctx, p, report, j.assess), ctx.Err())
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
