package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// maxJobSize has room for the largest file of patterns.
const maxJobSize = 80 << 20

// Crew is a worker's local engines.
type Crew struct {
	Name   string
	Leases int // that they have at work at once; any more share a point
	// Run searches until its context ends, and then returns nil.
	Run func(context.Context, walk.Ledger) error
}

// Job is what a worker was asked to do: a live job, or a ticket.
type Job struct {
	set    *pattern.Set
	ticket *ticketLedger
	inbox  *inbox
}

// Accept reads a worker's first message. It goes on reading in the background until ctx ends.
func Accept(ctx context.Context, in io.Reader) (*Job, error) {
	job := &Job{inbox: newInbox(ctx, in)}
	var m message
	select {
	case m = <-job.inbox.messages:
	case err := <-job.inbox.ended:
		if errors.Is(err, io.EOF) {
			err = errors.New("the input holds no job: give a ticket, as in 'onionctl worker < job.json', " +
				"or let --worker start this command with its input attached")
		}
		return nil, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if m.Type != typeJob && m.Type != typeTicket {
		return nil, fmt.Errorf("the input starts with a message of type %.40q, where a job or a ticket belongs", m.Type)
	}
	var err error
	if job.set, err = pattern.Compile(m.Patterns...); err == nil && m.Type == typeTicket {
		job.ticket, err = newTicketLedger(m.Point, job.set)
	}
	return job, err
}

// IsTicket reports whether the job goes on without a host.
func (j *Job) IsTicket() bool { return j.ticket != nil }

// Solved reports whether the job is a ticket whose key was found.
func (j *Job) Solved() bool { return j.IsTicket() && j.ticket.result.Load() != nil }

// Serve does the job. A live one is done when its input ends, and a ticket when it has a result.
func (j *Job) Serve(ctx context.Context, out io.Writer, crew Crew) error {
	if j.IsTicket() {
		return j.ticket.serve(ctx, out, crew)
	}
	return serveLive(ctx, j.inbox, j.set, out, crew, hostSilence)
}

// inbox reads the host's messages, so that a worker can wait for one and for other things at once.
type inbox struct {
	messages chan message
	ended    chan error // io.EOF, or what was wrong
}

func newInbox(ctx context.Context, in io.Reader) *inbox {
	box := &inbox{make(chan message), make(chan error, 1)}
	go func() { box.ended <- box.fill(ctx, in) }()
	return box
}

func (b *inbox) fill(ctx context.Context, in io.Reader) error {
	limited := &io.LimitedReader{R: asUTF8(in)}
	// Not by lines: a ticket may have been indented on its way.
	decoder := json.NewDecoder(limited)
	for {
		var m message
		limited.N = maxJobSize
		switch err := decoder.Decode(&m); {
		case limited.N == 0:
			return fmt.Errorf("the input holds a message of more than %d MiB", maxJobSize>>20)
		case errors.Is(err, io.EOF):
			return err
		case m.Version != 0 && m.Version != version:
			return m.versionError()
		case err != nil:
			return fmt.Errorf("the input is no job from onionctl, or it is damaged: %w", err)
		case m.Version == 0:
			return errors.New("the input is JSON, but no job from onionctl; make one with 'onionctl ticket PREFIX'")
		}
		select {
		case b.messages <- m:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// asUTF8 undoes what Windows shells and editors do to a file.
func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
