package search

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/walk"
)

func TestBenchClockWaitsForEveryMember(t *testing.T) {
	ledger := &benchLedger{duration: time.Hour}
	counts := func(keys uint64) member {
		return func(_ context.Context, l walk.Ledger) error {
			l.Count(keys)
			ledger.CountSpare()
			return nil
		}
	}
	members := []member{counts(1), counts(10), func(context.Context, walk.Ledger) error { return errors.New("no route to host") }}
	ledger.awaitAll(members)
	for _, i := range []int{0, 0, 2, 0} {
		_ = members[i](t.Context(), ledger)
	}
	if !ledger.began.IsZero() || ledger.keys != 0 || ledger.hits != 0 {
		t.Fatalf("before the last member has started: %d keys, %d hits since %v", ledger.keys, ledger.hits, ledger.began)
	}
	for _, i := range []int{1, 0, 1} {
		_ = members[i](t.Context(), ledger)
	}
	if ledger.keys != 11 || ledger.hits != 3 {
		t.Errorf("got %d keys and %d hits, want the 11 and 3 since the last member's first count", ledger.keys, ledger.hits)
	}
}
