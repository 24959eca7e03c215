package search

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// Serve is the worker: it reads a job from in, searches it on the local engines, and answers on
// out. It returns nil when the input of a live job ends, or when a ticket has its result.
// It reports progress for a ticket only, and does not wait for a read of in that is under way.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	if options.Engine == "none" || len(options.Workers) > 0 {
		return exit.With(exit.Usage, errors.New("a worker searches on its own machine: choose the engine auto, cpu or cuda"))
	}
	if err := options.Check(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if options.Timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, options.Timeout, ErrTimeout)
		defer cancel()
	}
	job, err := remote.Accept(ctx, in)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return exit.With(exit.Usage, err)
	}
	crew, err := hire(options, false)
	if err != nil {
		return err
	}
	defer crew.close()

	local := remote.Crew{Name: crew.name, Run: func(ctx context.Context, ledger walk.Ledger) error {
		if !job.IsTicket() {
			return crew.run(ctx, ledger)
		}
		tally := &ticketTally{Ledger: ledger, job: job}
		defer watch(tally, options)()
		return crew.run(ctx, tally)
	}}
	for _, engine := range crew.engines {
		local.Leases += 2 * engine.Shape().Starts // the batch that runs, and the next
	}
	return job.Serve(ctx, out, local)
}

// ticketTally counts a ticket's keys for the line of progress.
type ticketTally struct {
	walk.Ledger
	job   *remote.Job
	tried atomic.Uint64
}

func (t *ticketTally) Count(keys uint64) { t.tried.Add(keys) }

func (t *ticketTally) standing() (tried uint64, found int, open []odds) {
	if t.job.Solved() {
		return t.tried.Load(), 1, nil
	}
	return t.tried.Load(), 0, []odds{{t.Patterns().Chance(), 1}}
}
