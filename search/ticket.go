package search

import (
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// IssueTicket keeps a new secret base under stateDir, durably, and returns the public job from
// which Serve, on any machine, finds a result for Redeem.
func IssueTicket(stateDir string, patterns []string) (job []byte, err error) {
	set, err := pattern.Compile(patterns...)
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	base := newSecretBase()
	defer base.wipe()
	if err := createTicket(stateDir, base, set); err != nil {
		return nil, err
	}
	return remote.Ticket(remote.Point(base.point.Bytes()), set), nil
}

// Redeem reads what one or more workers wrote, and calls save with the key of each ticket that is
// answered there, which it wipes afterwards. A ticket yields one key, ever: the result that made it
// gives it again, and any other is refused. One ticket's fault does not hold up the others.
func Redeem(stateDir string, output io.Reader, save func(*onion.SecretKey) error) error {
	results, err := remote.ReadResults(output)
	if err != nil {
		return exit.With(exit.Usage, err)
	}
	var points []remote.Point
	offsets := map[remote.Point][]*big.Int{}
	for _, result := range results {
		if offsets[result.Point] == nil {
			points = append(points, result.Point)
		}
		offsets[result.Point] = append(offsets[result.Point], result.Offset)
	}
	var faults []error
	for _, point := range points {
		key, err := redeemTicket(stateDir, point, offsets[point])
		if err == nil {
			err = save(key)
			key.Wipe()
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("ticket %s: %w", ticketID(point), err))
		}
	}
	return errors.Join(faults...)
}

func redeemTicket(stateDir string, point remote.Point, offsets []*big.Int) (*onion.SecretKey, error) {
	ticket, err := openTicket(stateDir, point)
	if err != nil {
		return nil, err
	}
	defer ticket.close()
	base, key, err := ticket.readSecret()
	if err != nil {
		return nil, err
	} else if key != nil {
		return ticket.redeemAgain(key, offsets)
	}
	defer base.wipe()
	var refusal error
	for _, offset := range offsets {
		address, err := remote.CheckHit(base.point, offset, ticket.set)
		if err != nil {
			refusal = err
			continue
		}
		if key, err = base.finish(offset, address); err != nil {
			return nil, err
		}
		if err := ticket.replaceBase(key); err != nil {
			key.Wipe()
			return nil, err
		}
		return key, nil
	}
	return nil, fmt.Errorf("the worker %w; the ticket is still open, so run it again", refusal)
}

// redeemAgain returns the ticket's key if one of the offsets is the one that made it.
func (t *ticket) redeemAgain(key *onion.SecretKey, offsets []*big.Int) (*onion.SecretKey, error) {
	for _, offset := range offsets {
		if address, err := remote.CheckHit(t.point, offset, t.set); err == nil && address == key.Address() {
			return key, nil
		}
	}
	defer key.Wipe()
	return nil, fmt.Errorf("it was already redeemed for %s, by another result, and that key is in %s. A ticket yields one key, "+
		"since two keys from one secret would each give the other away; for another key, issue a new ticket", key.Address(), t.secretPath())
}
