package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// crew is everything that searches: local engines and workers.
type crew struct {
	name    string
	engines []walk.Engine
	members []member
	log     *slog.Logger
}

// member searches until its context ends, and then returns nil.
type member func(context.Context, walk.Ledger) error

// hire opens and tests the engines; workers start with run. With readOnly it leaves no trace, not even in the driver's cache.
func hire(options Options, readOnly bool) (*crew, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	c := &crew{log: options.logger()}
	team, err := remote.NewTeam(options.Workers, options.WorkerUser, options.WorkerWait, c.log)
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	if c.engines, err = openEngines(options, readOnly); err != nil {
		return nil, err
	}
	c.name = describeCrew(c.engines, len(options.Workers))
	for _, engine := range c.engines {
		c.members = append(c.members, func(ctx context.Context, ledger walk.Ledger) error {
			team.Searching.Add(1)
			defer team.Searching.Add(-1)
			if err := walk.Run(ctx, engine, ledger); err != nil {
				return fmt.Errorf("%s: %w", engine.Name(), err)
			}
			return nil
		})
	}
	for i := range options.Workers {
		c.members = append(c.members, func(ctx context.Context, ledger walk.Ledger) error { return team.Run(ctx, i, ledger) })
	}
	return c, nil
}

// describeCrew names the local engines and counts the workers.
func describeCrew(engines []walk.Engine, workers int) string {
	var parts []string
	if len(engines) > 0 {
		parts = append(parts, describe(engines))
	}
	if workers == 1 {
		parts = append(parts, "1 worker")
	} else if workers > 1 {
		parts = append(parts, fmt.Sprintf("%d workers", workers))
	}
	return strings.Join(parts, " and ")
}

func (c *crew) close() { closeEngines(c.engines) }

// run returns nil when ctx ends, or every member's error when none is left.
func (c *crew) run(ctx context.Context, ledger walk.Ledger) error {
	results := make(chan error)
	for _, m := range c.members {
		go func() { results <- m(ctx, ledger) }()
	}
	var faults []error
	for left := len(c.members) - 1; left >= 0; left-- {
		if err := <-results; err != nil {
			if faults = append(faults, err); left > 0 && ctx.Err() == nil {
				c.log.Warn(fmt.Sprintf("%v; the search goes on without it", err))
			}
		}
	}
	if len(faults) < len(c.members) {
		return nil
	}
	return fmt.Errorf("nothing is left to search with: %w", errors.Join(faults...))
}
