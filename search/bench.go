package search

import (
	"context"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/pattern"
)

const estimateTime = 300 * time.Millisecond

// Measurement is the result of Bench.
type Measurement struct {
	Engine        string  `json:"engine"`
	Patterns      int     `json:"patterns"`
	Seconds       float64 `json:"seconds"`
	Keys          uint64  `json:"keys"`
	KeysPerSecond float64 `json:"keys_per_second"`
	Hits          int     `json:"hits"` // distinct, and each derived again on the host
	ExpectedHits  float64 `json:"expected_hits"`
}

// Bench searches for the patterns for a while, as Find would, but from bases whose secret nobody keeps.
// The time that workers take to start is left out.
func Bench(ctx context.Context, patterns []string, duration time.Duration, options Options) (Measurement, error) {
	set, err := pattern.Compile(patterns...)
	if err != nil {
		return Measurement{}, exit.With(exit.Usage, err)
	}
	return measure(ctx, set, duration, options, false)
}

// Estimate measures the local engines briefly and returns what Find would first report. It writes
// nothing and starts no worker, so the waits leave workers out; with the engine none, Rate is zero.
func Estimate(ctx context.Context, goals []Goal, options Options) (Progress, error) {
	wishes, err := compileGoals(goals)
	if err != nil || len(wishes.open) == 0 || options.Engine == "none" {
		return Progress{}, err
	}
	options.Workers = nil
	// The real patterns would measure the checking of hits where they are short, and then the wait is nil anyway.
	set := wishes.all
	if set.Chance() > 1e-6 {
		set, _ = pattern.Compile("estimate") // a valid prefix
	}
	m, err := measure(ctx, set, estimateTime, options, true)
	if err != nil {
		return Progress{}, err
	}
	return forecast(m.KeysPerSecond, 0, wishes.odds()), nil
}

func measure(ctx context.Context, set *pattern.Set, duration time.Duration, options Options, readOnly bool) (Measurement, error) {
	crew, err := hire(options, readOnly)
	if err != nil {
		return Measurement{}, err
	}
	defer crew.close()

	running, stop := context.WithCancel(ctx)
	defer stop()
	ledger := &benchLedger{set: set, duration: duration, stop: stop}
	if len(options.Workers) == 0 {
		ledger.began = time.Now()
	} else {
		ledger.awaitAll(crew.members)
	}
	if err := crew.run(running, ledger); err != nil {
		return Measurement{}, err
	}
	if ctx.Err() != nil {
		return Measurement{}, context.Cause(ctx)
	}
	m := Measurement{Engine: crew.name, Patterns: len(set.Texts()), Hits: ledger.hits, Keys: ledger.keys}
	m.Seconds = ledger.lastCount.Sub(ledger.began).Seconds()
	m.KeysPerSecond, m.ExpectedHits = float64(m.Keys)/m.Seconds, float64(m.Keys)*set.Chance()
	return m, nil
}
