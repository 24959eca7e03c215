package remote

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

// simulatedGPU takes a fixed time for a batch, and has 3,000 hits a second, as a card does that
// tries 100 G keys a second for five characters. It needs the pattern "?", which every key matches.
type simulatedGPU struct{}

const (
	gpuStarts = 132
	gpuBatch  = 60 * time.Millisecond
	gpuHits   = 180
)

func (simulatedGPU) Name() string      { return "simulated GPU" }
func (simulatedGPU) Shape() walk.Shape { return walk.Shape{Starts: gpuStarts, Lanes: 512, Pairs: 1024} }
func (simulatedGPU) Close() error      { return nil }

func (simulatedGPU) Walk([]edwards25519.Point, uint64, *pattern.Set) (hits []walk.Hit, _ error) {
	time.Sleep(gpuBatch)
	for i := range gpuHits {
		hits = append(hits, walk.Hit{Start: i % gpuStarts, Offset: uint64(i / gpuStarts)})
	}
	return hits, nil
}

// actAsGPU gets its input as late as its argument says.
func actAsGPU(args []string) {
	delay, _ := time.ParseDuration(args[0]) // the benchmark's own text
	type packet struct {
		content []byte
		due     time.Time
	}
	wire := make(chan packet, 1<<16)
	go func() {
		defer close(wire)
		for {
			content := make([]byte, 4096)
			n, err := os.Stdin.Read(content)
			if err != nil {
				return
			}
			wire <- packet{content[:n], time.Now().Add(delay)}
		}
	}()
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		for p := range wire {
			time.Sleep(time.Until(p.due))
			_, _ = w.Write(p.content) // the reader stays to the end
		}
	}()
	serveOn(simulatedGPU{}, r)
}

// BenchmarkGPUBehindPipe shows how many of a GPU's 3,000 hits a second arrive, beside the same GPU
// on the host. An operation is one second.
func BenchmarkGPUBehindPipe(b *testing.B) {
	measure := func(b *testing.B, ledger *book) {
		hits := func() int { return len(ledger.found) + ledger.spares }
		var before, after int
		ledger.await(b, "the first batches", func() bool { before = hits(); return before > 10*gpuHits })
		for b.Loop() {
			time.Sleep(time.Second)
		}
		ledger.with(func() { after = hits() })
		b.ReportMetric(float64(after-before)/b.Elapsed().Seconds(), "hits/s")
	}
	b.Run("local", func(b *testing.B) {
		ledger := &book{set: compile(b, "?")}
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		go func() { _ = walk.Run(ctx, simulatedGPU{}, ledger) }() // neither side can fail
		measure(b, ledger)
	})
	for _, delay := range []string{"0ms", "200ms"} {
		b.Run("round trip "+delay, func(b *testing.B) {
			ledger := &book{set: compile(b, "?")}
			start(b, newTeam(b, ledger, act("gpu", delay)), ledger)
			measure(b, ledger)
		})
	}
}
