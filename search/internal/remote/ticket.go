package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// Machines that share a ticket cannot agree on ranges, so each starts at random among this many bits.
const ticketStartBits = 128

const maxResultsSize = 64 << 20

// Ticket returns the job for a worker that has no host to talk to.
func Ticket(point Point, set *pattern.Set) []byte {
	return message{Type: typeTicket, Point: point, Patterns: set.Texts()}.line()
}

// ticketLedger deals out ranges of one point until the first hit.
type ticketLedger struct {
	set    *pattern.Set
	stop   func()
	result atomic.Pointer[message]

	mutex  sync.Mutex
	origin *origin
}

func newTicketLedger(point Point, set *pattern.Set) (*ticketLedger, error) {
	o, err := newOrigin(point)
	if err != nil {
		return nil, err
	}
	start, _ := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), ticketStartBits)) // never fails
	o.next.Set(start)
	return &ticketLedger{set: set, origin: o}, nil
}

func (l *ticketLedger) serve(ctx context.Context, out io.Writer, crew Crew) error {
	ctx, l.stop = context.WithCancel(ctx)
	defer l.stop()
	err := crew.Run(ctx, l)
	result := l.result.Load()
	if result == nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	if err := result.send(out); err != nil {
		return fmt.Errorf("writing the result: %w; save it from here: %s", err, bytes.TrimSpace(result.line()))
	}
	return nil
}

func (l *ticketLedger) Patterns() *pattern.Set { return l.set }
func (l *ticketLedger) Count(uint64)           {}

func (l *ticketLedger) Lease() walk.Base {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.origin.lease(l.settle)
}

// settle checks the hit, since nobody else will until it is too late to search on.
func (l *ticketLedger) settle(offsets []*big.Int) error {
	if len(offsets) == 0 {
		return nil
	}
	offset := offsets[0]
	address, err := CheckHit(l.origin.point, offset, l.set)
	if err != nil {
		return err
	}
	l.result.Store(&message{Type: typeResult, Point: l.origin.encoded, Offset: offset.String(), Address: address.String()})
	l.stop()
	return nil
}

// Result is a worker's answer to a ticket, as yet unchecked.
type Result struct {
	Point  Point
	Offset *big.Int
}

// A result has no inner object, so this finds it in any log, and however it is indented.
var flatObject = regexp.MustCompile(`\{[^{}]*\}`)

// ReadResults picks the results out of whatever was saved of one or more workers' output.
// It fails if there is none.
func ReadResults(r io.Reader) ([]Result, error) {
	content, err := io.ReadAll(io.LimitReader(asUTF8(r), maxResultsSize+1))
	if err != nil {
		return nil, err
	} else if len(content) > maxResultsSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; keep only the lines that hold \"result\"", maxResultsSize>>20)
	}
	var results []Result
	lack := errors.New("it holds no result: a worker writes one only when it has found a key, so see whether it is still running")
	for _, object := range flatObject.FindAll(content, -1) {
		var m message
		switch err := json.Unmarshal(object, &m); {
		case m.Version == 0:
		case m.Version != version:
			lack = m.versionError()
		case err != nil:
			lack = fmt.Errorf("it is damaged: %w", err)
		case m.Type == typeTicket:
			lack = errors.New("it is a ticket; run 'onionctl worker < job.json > result.json' and redeem the result")
		case m.Type == typeResult:
			if offset, err := parseOffset(m.Offset); err != nil {
				lack = fmt.Errorf("it is damaged: the worker %w", err)
			} else {
				results = append(results, Result{m.Point, offset})
			}
		}
	}
	if len(results) == 0 {
		return nil, lack
	}
	return results, nil
}
