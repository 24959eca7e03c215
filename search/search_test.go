package search

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/big"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
)

var onCPU = Options{Engine: "cpu", Threads: 2}

// halves returns a key's scalar, as a number, and its nonce half.
func halves(t *testing.T, key *onion.SecretKey) (*big.Int, string) {
	t.Helper()
	var file bytes.Buffer
	if err := key.WriteSecretFile(&file); err != nil {
		t.Fatal(err)
	}
	scalar := file.Bytes()[32:64]
	slices.Reverse(scalar)
	return new(big.Int).SetBytes(scalar), string(file.Bytes()[64:])
}

func TestFindMeetsEveryGoalInOnePass(t *testing.T) {
	goals := []Goal{
		{[]string{"ab"}, 3}, {[]string{"ABCD"}, 1}, {nil, 2}, {[]string{"ab"}, 1}, {[]string{"xyz", "[q-s]77"}, 2},
	}
	fits := []string{"ab", "abcd", "", "ab", "xyz q77 r77 s77"}
	found := make([]int, len(goals))
	err := Find(t.Context(), goals, onCPU, func(goal int, key *onion.SecretKey) error {
		found[goal]++
		starts := func(prefix string) bool { return strings.HasPrefix(key.Address().String(), prefix) }
		if !key.Clamped() || !slices.ContainsFunc(strings.Split(fits[goal], " "), starts) {
			t.Errorf("goal %d got %v", goal, key)
		}
		return nil
	})
	if want := []int{3, 1, 2, 1, 2}; err != nil || !slices.Equal(found, want) {
		t.Errorf("found %v, want %v; %v", found, want, err)
	}
}

// Keys from one base would differ by a small multiple of 8.
func TestNoTwoKeysShareABaseOrANonceHalf(t *testing.T) {
	var scalars []*big.Int
	nonces := map[string]bool{}
	err := Find(t.Context(), []Goal{{[]string{"a"}, 500}}, onCPU, func(_ int, key *onion.SecretKey) error {
		scalar, nonce := halves(t, key)
		scalars, nonces[nonce] = append(scalars, scalar), true
		return nil
	})
	if err != nil || len(nonces) != 500 {
		t.Fatalf("%d nonce halves; %v", len(nonces), err)
	}
	slices.SortFunc(scalars, (*big.Int).Cmp)
	for i := 1; i < len(scalars); i++ {
		if gap := new(big.Int).Sub(scalars[i], scalars[i-1]); gap.BitLen() <= walk.MaxOffsetBits+3 {
			t.Fatalf("two keys are only 2^%d apart", gap.BitLen())
		}
	}
}

func TestLeaseYieldsOneCheckedKeyAndIsWiped(t *testing.T) {
	wishes, _ := compileGoals([]Goal{{[]string{"[a-p]"}, 10}})
	ledger := newKeyLedger(wishes, func() {})
	offsets := func(lease walk.Base, hits bool) (list []*big.Int) {
		for n := int64(0); len(list) < 3; n++ {
			if key := walk.KeyAt(lease.Point(), big.NewInt(n)); wishes.all.Match(&key) == hits {
				list = append(list, big.NewInt(n))
			}
		}
		return list
	}
	for _, honest := range []bool{false, true} {
		lease := ledger.Lease()
		memory := lease.(keyLease).base.scalar()
		err := lease.Settle(offsets(lease, honest)...)
		if (err == nil) != honest || (len(ledger.found) == 1) != honest {
			t.Errorf("honest %v: %d keys, %v", honest, len(ledger.found), err)
		}
		if !bytes.Equal(memory, make([]byte, 32)) {
			t.Errorf("honest %v: the base is still in memory", honest)
		}
	}
}

func TestFinishRefusesAScalarThatLeavesClampedForm(t *testing.T) {
	top := slices.Concat([]byte{0xf8}, bytes.Repeat([]byte{0xff}, 30), []byte{0x7f})
	base, offset := restoreSecretBase(top), big.NewInt(1)
	if key, err := base.finish(offset, walk.KeyAt(base.point, offset)); err == nil {
		t.Errorf("got %v", key)
	}
}

func TestEndingEarlyKeepsWhatWasFound(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	var saved []int
	err := Find(ctx, []Goal{{[]string{"abcdefghijklmnop"}, 1}, {[]string{"ab"}, 1}}, onCPU, func(goal int, _ *onion.SecretKey) error {
		saved = append(saved, goal)
		cancel(interrupted)
		return nil
	})
	if !errors.Is(err, interrupted) || !slices.Equal(saved, []int{1}) {
		t.Errorf("saved %v; %v", saved, err)
	}
}

func TestTimeoutAsksToTryAgain(t *testing.T) {
	options := onCPU
	options.Timeout = time.Millisecond
	err := Find(t.Context(), []Goal{{[]string{"abcdefghijklmnop"}, 1}}, options, nil)
	if !errors.Is(err, ErrTimeout) || exit.CodeOf(err) != exit.TryAgain {
		t.Errorf("got %v", err)
	}
}

func TestCostlyKeyOutlastsAFullDisk(t *testing.T) {
	for cost, wantSaved := range map[time.Duration]bool{time.Second: false, time.Hour: true} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			time.Sleep(cost)
			repaired := time.Now().Add(30 * time.Minute)
			save := func(int, *onion.SecretKey) error {
				if time.Now().Before(repaired) {
					return errors.New("no space left")
				}
				return nil
			}
			err := persist(t.Context(), foundKey{0, onion.GenerateKey(), time.Now()}, save, began, slog.New(slog.DiscardHandler))
			if (err == nil) != wantSaved {
				t.Errorf("a key that took %s: %v", cost, err)
			}
		})
	}
}
