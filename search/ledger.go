package search

import (
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// foundBacklog is how many keys may wait to be saved before the engines have to.
const foundBacklog = 256

// keyLedger lends secret bases and turns their hits into keys.
type keyLedger struct {
	tried  atomic.Uint64
	found  chan foundKey
	allMet func()

	mutex  sync.Mutex
	wishes *wishList
	keys   int
}

type foundKey struct {
	goal int
	key  *onion.SecretKey
	at   time.Time
}

func newKeyLedger(wishes *wishList, allMet func()) *keyLedger {
	return &keyLedger{found: make(chan foundKey, foundBacklog), allMet: allMet, wishes: wishes}
}

func (l *keyLedger) Patterns() *pattern.Set {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.wishes.wanted()
}

func (l *keyLedger) Lease() walk.Base { return keyLease{l, newSecretBase()} }

func (l *keyLedger) Count(keys uint64) { l.tried.Add(keys) }

func (l *keyLedger) done() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.wishes.open) == 0
}

func (l *keyLedger) standing() (tried uint64, found int, open []odds) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.tried.Load(), l.keys, l.wishes.odds()
}

// redeem makes a key of a checked hit, if a goal still wants it.
func (l *keyLedger) redeem(base *secretBase, offset *big.Int, address onion.Address) (spent bool, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	wish := l.wishes.hardestFitting(address)
	if wish == nil {
		return false, nil
	}
	key, err := base.finish(offset, address)
	if err != nil {
		return true, err
	}
	l.wishes.grant(wish)
	l.keys++
	l.found <- foundKey{wish.goal, key, time.Now()}
	if len(l.wishes.open) == 0 {
		l.allMet()
	}
	return true, nil
}

type keyLease struct {
	ledger *keyLedger
	base   *secretBase
}

func (k keyLease) Point() *edwards25519.Point { return k.base.point }

func (k keyLease) Settle(offsets ...*big.Int) error {
	defer k.base.wipe()
	for _, offset := range offsets {
		// Against every goal, met or not: a hit that comes too late is no fault.
		address, err := remote.CheckHit(k.base.point, offset, k.ledger.wishes.all)
		if err != nil {
			return err
		}
		if spent, err := k.ledger.redeem(k.base, offset, address); spent {
			return err
		}
	}
	return nil
}
