package walk

import (
	"context"
	"encoding/hex"
	"math/big"
	"slices"
	"sync"
	"testing"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
)

// plainEngine encodes every key in turn, and loses the hits that drop picks.
type plainEngine struct{ drop func(Hit) bool }

func (plainEngine) Name() string { return "plain" }
func (plainEngine) Shape() Shape { return Shape{Starts: 3, Lanes: 2, Pairs: 3} }
func (plainEngine) Close() error { return nil }

func (e plainEngine) Walk(starts []edwards25519.Point, span uint64, set *pattern.Set) (hits []Hit, _ error) {
	step := Steps(big.NewInt(1))
	for i, point := range starts {
		for offset := range span {
			if hit := (Hit{i, offset}); set.Match((*[32]byte)(point.Bytes())) && !e.drop(hit) {
				hits = append(hits, hit)
			}
			point.Add(&point, step)
		}
	}
	return hits, nil
}

var soundEngine = plainEngine{func(Hit) bool { return false }}

func TestSelfTestNoticesAMissAtEveryEdge(t *testing.T) {
	if err := SelfTest(soundEngine); err != nil {
		t.Fatal(err)
	}
	for _, start := range []int{0, 2} {
		for _, offset := range []uint64{0, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 17, 18, 20, 21, 23} {
			if SelfTest(plainEngine{func(hit Hit) bool { return hit == Hit{start, offset} }}) == nil {
				t.Errorf("passed an engine that is blind at offset %d of start %d", offset, start)
			}
		}
	}
}

// firstHits checks that each base is settled once, and with the first hit of its walk.
type firstHits struct {
	t    *testing.T
	set  *pattern.Set
	stop func()

	mutex      sync.Mutex
	lent, hits int
}

func (l *firstHits) Patterns() *pattern.Set { return l.set }
func (l *firstHits) Count(uint64)           {}

func (l *firstHits) Lease() Base {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lent++
	return firstHit{l, RandomPoint()}
}

type firstHit struct {
	*firstHits
	point *edwards25519.Point
}

func (b firstHit) Point() *edwards25519.Point { return b.point }

func (b firstHit) Settle(offsets ...*big.Int) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.lent--; len(offsets) == 0 {
		return nil
	}
	first := slices.MinFunc(offsets, (*big.Int).Cmp).Uint64()
	if hits, _ := soundEngine.Walk([]edwards25519.Point{*b.point}, first+1, b.set); !slices.Equal(hits, []Hit{{0, first}}) {
		b.t.Errorf("settled at %d, but the hits so far are %v", first, hits)
	}
	if b.hits++; b.hits == 40 {
		b.stop()
	}
	return nil
}

func TestRunLeavesNoGapBetweenBatches(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	set, _ := pattern.Compile("a[a-h]")
	ledger := &firstHits{t: t, set: set, stop: stop}
	if err := Run(ctx, soundEngine, ledger); err != nil || ledger.lent != 0 {
		t.Errorf("%d bases are still on loan; %v", ledger.lent, err)
	}
}

func TestParsePointWantsThePrimeOrderGroup(t *testing.T) {
	good := RandomPoint()
	if parsed, err := ParsePoint(good.Bytes()); err != nil || parsed.Equal(good) == 0 {
		t.Errorf("refused a good point: %v", err)
	}
	orderEight, _ := hex.DecodeString("c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a")
	torsion, err := new(edwards25519.Point).SetBytes(orderEight)
	if err != nil {
		t.Fatal(err)
	}
	for name, encoded := range map[string][]byte{
		"identity":      edwards25519.NewIdentityPoint().Bytes(),
		"order 8":       orderEight,
		"mixed order":   new(edwards25519.Point).Add(good, torsion).Bytes(),
		"off the curve": append([]byte{2}, make([]byte, 31)...),
		"short":         good.Bytes()[:31],
	} {
		if _, err := ParsePoint(encoded); err == nil {
			t.Errorf("accepted %s", name)
		}
	}
}
