package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

const (
	maxLine       = 16 << 10
	maxEngineName = 200
)

var (
	errClosed = errors.New("closed its output")
	errEcho   = errors.New("echoes its input, as a terminal does; run 'onionctl worker' without one (no -t or --pty)")
)

// session is the host's side of one run of a worker.
type session struct {
	team   *Team
	name   string
	ledger walk.Ledger

	set      *pattern.Set      // the last one sent
	sets     chan *pattern.Set // to be sent
	loans    *loans
	words    *lastWords
	budget   allowance
	claims   claims
	greeted  time.Time
	worked   time.Duration // from the greeting to the last progress
	deadline time.Time     // for the greeting, or the next progress
	overdue  bool          // to start, and named for it
}

func newSession(team *Team, name string, ledger walk.Ledger) *session {
	set := ledger.Patterns()
	return &session{
		team: team, name: name, ledger: ledger,
		set: set, sets: make(chan *pattern.Set, 1),
		loans:  newLoans(ledger, set, team.points),
		words:  newLastWords(),
		budget: newAllowance(),
	}
}

// run returns why the worker is gone, with its last words. Its process has ended by then.
func (s *session) run(ctx context.Context, command command) error {
	p, err := startProcess(command, s.team.account, s.words, s.team.timing.exit)
	if err != nil {
		return hopelessError{err}
	}
	err = s.converse(ctx, p.stdin, p.stdout)
	if status := p.stop(); errors.Is(err, errClosed) {
		err = fmt.Errorf("ended with %s", status)
	}
	if words := s.words.String(); words != "" {
		err = fmt.Errorf("%w; it last said: %s", err, words)
	}
	return err
}

// converse leaves two goroutines behind that end when the streams are closed.
func (s *session) converse(ctx context.Context, stdin io.Writer, stdout io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.leave()
	go s.write(ctx, stdin, s.set)
	lines, readErr := make(chan []byte), make(chan error, 1)
	go func() { readErr <- readLines(ctx, stdout, lines) }()

	s.deadline = time.Now().Add(s.team.timing.start)
	timer := time.NewTimer(s.team.timing.start)
	defer timer.Stop()
	for {
		var err error
		select {
		case line := <-lines:
			if err = s.receive(line); err != nil {
				err = hopelessError{err}
			}
		case <-timer.C:
			err = s.timeOut()
		case <-s.words.flooded:
			err = hopelessError{errors.New("flooded its standard error")}
		case err = <-readErr:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		timer.Reset(time.Until(s.deadline))
	}
}

func (s *session) leave() {
	s.loans.recall()
	if !s.greeted.IsZero() {
		s.team.Searching.Add(-1)
	}
}

func readLines(ctx context.Context, r io.Reader, lines chan<- []byte) error {
	reader := bufio.NewReaderSize(r, maxLine)
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return hopelessError{fmt.Errorf("sent a line of more than %d KiB", maxLine>>10)}
		} else if err != nil {
			return errClosed // half a line is what a killed worker leaves, and no lie
		}
		select {
		case lines <- append([]byte(nil), line...):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// write stops at the first failure: the worker is going, and its output will say why.
func (s *session) write(ctx context.Context, w io.Writer, first *pattern.Set) {
	pings := time.NewTicker(s.team.timing.ping)
	defer pings.Stop()
	for _, err := w.Write(s.team.job(first)); err == nil; {
		select {
		case set := <-s.sets:
			_, err = w.Write(s.team.job(set))
		case points := <-s.loans.unsent:
			err = message{Type: typePoints, Points: points}.send(w)
		case <-pings.C:
			err = message{Type: typePing}.send(w)
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) timeOut() error {
	switch wait := s.team.timing.start; {
	case !s.greeted.IsZero():
		return fmt.Errorf("made no progress for %s", s.team.timing.silence)
	case s.team.Searching.Load() == 0:
		return hopelessError{fmt.Errorf("did not start within %s: see that the command runs 'onionctl worker'; "+
			"for a long queue, use a ticket, or search with --worker-wait", wait)}
	default:
		if !s.overdue {
			s.team.log.Warn(fmt.Sprintf("%s has not started after %s; it may join for as long as others search", s.name, wait))
		}
		s.overdue, s.deadline = true, time.Now().Add(wait)
		return nil
	}
}

// receive handles one line. After an error the worker is not to be trusted.
func (s *session) receive(line []byte) error {
	if !s.budget.spend(len(line)) {
		return errors.New("flooded its output")
	}
	m, ok := parseLine(line)
	switch greeted := !s.greeted.IsZero(); {
	case !ok && !greeted:
		s.words.note(line)
		return nil
	case !ok:
		return fmt.Errorf("sent a line that is no message: %.80q", line)
	case m.Version != version:
		return m.versionError()
	case m.Type == typeJob:
		return errEcho
	case m.Type == typeHello && !greeted:
		s.welcome(m)
		return nil
	case m.Type == typeProgress && greeted:
		return s.progress(m.Keys)
	case m.Type == typeHit && greeted:
		return s.hit(m)
	}
	return fmt.Errorf("sent a message of type %.40q out of turn", m.Type)
}

func (s *session) welcome(hello message) {
	s.team.Searching.Add(1)
	s.team.log.Info(fmt.Sprintf("%s is using %.*s", s.name, maxEngineName, printable(hello.Engine)))
	s.words.forget() // the banner says nothing about a later fault
	s.loans.lend(min(max(hello.Want, 1), s.team.points))
	s.greeted = time.Now()
	s.deadline = s.greeted.Add(s.team.timing.silence)
}

func (s *session) progress(keys uint64) error {
	if keys == 0 {
		return nil
	}
	s.worked = time.Since(s.greeted)
	if err := s.claims.add(keys, s.set.Chance(), s.worked); err != nil {
		return err
	}
	s.ledger.Count(keys)
	s.proceed()
	return nil
}

func (s *session) hit(m message) error {
	offset, err := parseOffset(m.Offset)
	if err != nil {
		return err
	}
	proven, err := s.loans.settle(m.Point, offset)
	if proven {
		s.budget.refund()
		s.claims.prove()
		s.proceed()
	}
	return err
}

// proceed passes on a change of patterns and renews the deadline. It follows the calls to the
// ledger, since a wait there is not the worker's fault.
func (s *session) proceed() {
	if set := s.ledger.Patterns(); set != s.set {
		s.set = set
		s.loans.allow(set)
		select {
		case <-s.sets: // out of date before it was sent
		default:
		}
		s.sets <- set
	}
	s.deadline = time.Now().Add(s.team.timing.silence)
}
