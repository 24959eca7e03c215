package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/walk"
)

// idleCrew holds one lease until it is stopped.
var idleCrew = Crew{Leases: 1, Run: func(ctx context.Context, ledger walk.Ledger) error {
	base := ledger.Lease()
	<-ctx.Done()
	return base.Settle()
}}

func serve(ctx context.Context, in io.Reader, out io.Writer, crew Crew) error {
	job, err := Accept(ctx, in)
	if err != nil {
		return err
	}
	return job.Serve(ctx, out, crew)
}

func jobWith(points ...Point) []byte {
	return append(message{Type: typeJob, Patterns: []string{"?"}}.line(), message{Type: typePoints, Points: points}.line()...)
}

// heldOpen returns an input that does not end after its content.
func heldOpen(t *testing.T, content []byte) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	return io.MultiReader(bytes.NewReader(content), r)
}

// A GPU can hold more leases than its worker has points, and must neither wait nor walk a key twice.
func TestLeasesNeverMeet(t *testing.T) {
	const leases = 1200
	origins := map[Point]*edwards25519.Point{}
	var points []Point
	for range 16 {
		point := walk.RandomPoint()
		origins[Point(point.Bytes())], points = point, append(points, Point(point.Bytes()))
	}
	starts := make(chan [32]byte, leases)
	crew := Crew{Leases: leases, Run: func(ctx context.Context, ledger walk.Ledger) error {
		var bases []walk.Base
		for range leases {
			bases = append(bases, ledger.Lease())
		}
		for _, base := range bases {
			starts <- walk.KeyAt(base.Point(), big.NewInt(5))
			if err := base.Settle(big.NewInt(5)); err != nil {
				return err
			}
		}
		<-ctx.Done()
		return nil
	}}
	r, w := io.Pipe()
	go func() { w.CloseWithError(serve(t.Context(), heldOpen(t, jobWith(points...)), w, crew)) }()

	lines, offsets := bufio.NewScanner(r), map[Point][]*big.Int{}
	for hits := 0; hits < leases; {
		if !lines.Scan() {
			t.Fatalf("the worker ended after %d hits: %v", hits, lines.Err())
		}
		m, _ := parseLine(lines.Bytes())
		if m.Type != typeHit {
			continue
		}
		offset, err := parseOffset(m.Offset)
		if err != nil || walk.KeyAt(origins[m.Point], offset) != <-starts {
			t.Fatalf("hit %d does not lead to the key that the engine found: %s", hits, lines.Text())
		}
		if hits++; hits <= len(points) && offsets[m.Point] != nil {
			t.Error("a point was shared while another was unused")
		}
		offsets[m.Point] = append(offsets[m.Point], offset)
	}
	for _, list := range offsets {
		slices.SortFunc(list, (*big.Int).Cmp)
		for i := 1; i < len(list); i++ {
			if gap := new(big.Int).Sub(list[i], list[i-1]); gap.BitLen() <= 64 {
				t.Fatalf("two leases of one point start %d apart", gap)
			}
		}
	}
}

// Or an engine would go on, perhaps for days, towards a hit that can become no key.
func TestLeasesOnASpentPointAreTakenBack(t *testing.T) {
	first, second := walk.RandomPoint(), walk.RandomPoint()
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var next *edwards25519.Point
	runs := 0
	err := serve(ctx, io.MultiReader(bytes.NewReader(jobWith(Point(first.Bytes()))), r), io.Discard, Crew{
		Run: func(ctx context.Context, ledger walk.Ledger) error {
			if runs++; runs > 1 {
				next = ledger.Lease().Point()
				return io.ErrNoProgress
			}
			lucky, other := ledger.Lease(), ledger.Lease()
			err := errors.Join(lucky.Settle(big.NewInt(1)), message{Type: typePoints, Points: []Point{Point(second.Bytes())}}.send(w))
			<-ctx.Done()
			return errors.Join(err, other.Settle())
		},
	})
	if !errors.Is(err, io.ErrNoProgress) || next.Equal(second) == 0 {
		t.Errorf("the engines were not moved to the fresh point: %v", err)
	}
}

func TestEnginesAreLeftAloneWhileNoPointIsShared(t *testing.T) {
	s := newStock(t.Context())
	if err := s.add([]Point{Point(walk.RandomPoint().Bytes()), Point(walk.RandomPoint().Bytes())}); err != nil {
		t.Fatal(err)
	}
	ignore := func(Point, *big.Int) {}
	alone, shared := s.lease(ignore), s.lease(ignore)
	if _ = alone.Settle(big.NewInt(1), big.NewInt(2)); s.hasStaleLeases() {
		t.Error("stale after a hit on a point with one lease")
	}
	sharer := s.lease(ignore)
	if _ = shared.Settle(big.NewInt(1)); !s.hasStaleLeases() {
		t.Error("not stale after a hit on a point with two leases")
	}
	if _ = sharer.Settle(); s.hasStaleLeases() {
		t.Error("stale after the last lease came back")
	}
}

func TestWorkerRefusesBadPoints(t *testing.T) {
	orderTwo, _ := hex.DecodeString("ec" + strings.Repeat("ff", 30) + "7f")
	torsion, err := new(edwards25519.Point).SetBytes(orderTwo)
	if err != nil {
		t.Fatal(err)
	}
	for name, point := range map[string]Point{
		"off the curve": {2},
		"the identity":  {1},
		"small order":   Point(orderTwo),
		"mixed order":   Point(new(edwards25519.Point).Add(torsion, walk.RandomPoint()).Bytes()),
	} {
		for kind, job := range map[string][]byte{"job": jobWith(point), "ticket": Ticket(point, compile(t, "a"))} {
			err := serve(t.Context(), heldOpen(t, job), io.Discard, idleCrew)
			if err == nil || !strings.Contains(err.Error(), "is unusable") {
				t.Errorf("%s in a %s: got %v", name, kind, err)
			}
		}
	}
}

func TestWorkerStopsWithoutItsHost(t *testing.T) {
	job := jobWith()
	for name, input := range map[string][]byte{"between messages": job, "within a message": job[:len(job)-5]} {
		if err := serve(t.Context(), bytes.NewReader(input), io.Discard, idleCrew); err != nil {
			t.Errorf("input that ends %s: %v", name, err)
		}
	}

	// As behind a broken network, where the input does not end and a write does not return.
	unread, stuck := io.Pipe()
	defer unread.Close()
	err := serveLive(t.Context(), newInbox(t.Context(), heldOpen(t, nil)), compile(t, "a"), stuck, idleCrew, 10*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "silent") {
		t.Errorf("a silent host: got %v", err)
	}
}

// Whatever the input, a worker ends with it, and its engines get points of the prime-order group only.
func FuzzHostLines(f *testing.F) {
	generator := Point(edwards25519.NewGeneratorPoint().Bytes())
	f.Add(jobWith(generator, Point{1}))
	f.Add(slices.Concat([]byte("\ufeff"), jobWith(generator), message{Type: typePing}.line(), jobWith()))
	f.Add(Ticket(generator, compile(f, "a?[b-d]")))
	f.Fuzz(func(t *testing.T, input []byte) {
		job, err := Accept(t.Context(), bytes.NewReader(input))
		if err != nil {
			return
		}
		_ = job.Serve(t.Context(), io.Discard, Crew{Run: func(ctx context.Context, ledger walk.Ledger) error { // any error will do
			if _, err := walk.ParsePoint(ledger.Lease().Point().Bytes()); err != nil {
				t.Error(err)
			}
			if !job.IsTicket() {
				<-ctx.Done()
			}
			return nil
		}})
	})
}
