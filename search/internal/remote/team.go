package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// Each point on loan is a secret in locked memory, so the workers share a budget of them.
const (
	teamPoints = 32 << 10
	minPoints  = 16
	maxPoints  = 8 << 10
)

// How many failures in a row drop a worker. One that has run steadily gets time for a reboot.
const (
	triesWhenNew    = 3
	triesWhenProven = 12
)

// timing is the host's patience. Tests shorten it.
type timing struct {
	start      time.Duration // for the first message
	silence    time.Duration // between reports of progress
	steady     time.Duration // a run this long wipes out the failures before it
	firstPause time.Duration
	maxPause   time.Duration
	ping       time.Duration
	exit       time.Duration // for a process to end, before each harder means
}

var defaultTiming = timing{
	start:      2 * time.Minute,
	silence:    30 * time.Second,
	steady:     time.Minute,
	firstPause: 500 * time.Millisecond,
	maxPause:   time.Minute,
	ping:       10 * time.Second,
	exit:       time.Second,
}

// Team is the workers of one search.
type Team struct {
	// Searching counts who is at work; the caller adds its local engines. While anybody is, a
	// worker that has yet to start costs nothing, and keeps its place in a batch queue.
	Searching atomic.Int32

	commands []command
	account  *account
	points   int // the most for each worker
	timing   timing
	log      *slog.Logger

	jobMutex sync.Mutex
	jobSet   *pattern.Set
	jobLine  []byte
}

// NewTeam checks the commands and the user, and starts nothing. An empty user is the caller's, and
// wait, unless zero, is how long a worker may take to start.
func NewTeam(commands []string, user string, wait time.Duration, log *slog.Logger) (*Team, error) {
	t := &Team{timing: defaultTiming, log: log}
	if len(commands) == 0 {
		return t, nil
	}
	t.timing.start = cmp.Or(wait, t.timing.start)
	t.points = min(max(teamPoints/len(commands), minPoints), maxPoints)
	var commandErr, accountErr error
	t.commands, commandErr = parseCommands(commands)
	t.account, accountErr = findAccount(user)
	return t, errors.Join(commandErr, accountErr)
}

// hopelessError is a fault that a restart would not mend, or that ends the trust in a worker.
type hopelessError struct{ error }

func (e hopelessError) Unwrap() error { return e.error }

// Run keeps the worker of this index at work on the ledger until ctx ends, and then returns nil.
// An error means that the worker was dropped, and names it.
func (t *Team) Run(ctx context.Context, index int, ledger walk.Ledger) error {
	command := t.commands[index]
	failures, tries := 0, triesWhenNew
	for {
		s := newSession(t, command.name, ledger)
		err := s.run(ctx, command)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the search is over, so how the worker ended is of no account
		}
		if s.worked >= t.timing.steady {
			failures, tries = 0, triesWhenProven
		}
		failures++
		if _, hopeless := errors.AsType[hopelessError](err); hopeless || failures == tries {
			return fmt.Errorf("%s: %w", command.name, err)
		}
		pause := min(t.timing.firstPause<<(failures-1), t.timing.maxPause)
		t.log.Warn(fmt.Sprintf("%s: %v; starting it again in %s", command.name, err, pause))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}

// job encodes a set once for all workers: it can run to megabytes.
func (t *Team) job(set *pattern.Set) []byte {
	t.jobMutex.Lock()
	defer t.jobMutex.Unlock()
	if t.jobSet != set {
		t.jobSet, t.jobLine = set, message{Type: typeJob, Patterns: set.Texts()}.line()
	}
	return t.jobLine
}
