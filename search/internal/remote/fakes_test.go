package remote

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/edwards25519"
	"github.com/kballard/go-shellquote"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/cpu"
)

// The test binary is its own fake worker.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "act" {
		roles[os.Args[2]](os.Args[3:])
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func act(words ...string) string {
	self, _ := os.Executable() // a wrong path fails the test
	return shellquote.Join(append([]string{self, "act"}, words...)...)
}

var roles = map[string]func(args []string){
	"honest": func([]string) { serveOn(cpu.Open(1)[0], os.Stdin) },
	"banner": func([]string) {
		fmt.Print("Welcome!\r\n{\"motd\": 1}\n\n\x1b[1mno newline follows")
		serveOn(cpu.Open(1)[0], os.Stdin)
	},
	"dies once": func(args []string) {
		if os.Mkdir(args[0], 0o700) == nil {
			greet()
			fmt.Print(`{"onionctl":1,"type":"prog`)
			os.Exit(1)
		}
		serveOn(cpu.Open(1)[0], os.Stdin)
	},
	"queued": func(args []string) {
		for _, err := os.Stat(args[0]); err != nil; _, err = os.Stat(args[0]) {
			time.Sleep(10 * time.Millisecond)
		}
		serveOn(cpu.Open(1)[0], os.Stdin)
	},
	"dies": func([]string) {
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 999), "\x1b]0;title\a\u009b2Jout of\u202e memory\r\n")
		os.Exit(7)
	},
	"silent": func([]string) { hang() },
	"hangs":  func([]string) { greet(); hang() },
	"idles":  func([]string) { greet(); repeat(message{Type: typeProgress}, 20*time.Millisecond) },
	"finds nothing": func([]string) {
		greet()
		repeat(message{Type: typeProgress, Keys: 1e9}, 20*time.Millisecond)
	},
	"boasts":            func([]string) { greet(); repeat(message{Type: typeProgress, Keys: 1 << 63}, time.Second) },
	"floods":            func([]string) { greet(); repeat(message{Type: typeProgress}, 0) },
	"floods its banner": func([]string) { flood(os.Stdout, "y\n") },
	"floods one line":   func([]string) { flood(os.Stdout, "yyyyyyyy") },
	"floods stderr":     func([]string) { flood(os.Stderr, "yyyyyyyy\n") },
	"echoes":            func([]string) { _, _ = io.Copy(os.Stdout, os.Stdin) },
	"says":              func(args []string) { fmt.Println(args[0]); hang() },
	"greets and says": func(args []string) {
		point, _ := greet()
		fmt.Println(strings.ReplaceAll(args[0], "POINT", fmt.Sprintf("%x", point)))
		hang()
	},
	"wrong offset": func([]string) {
		point, set := greet()
		say(message{Type: typeHit, Point: point, Offset: offsetsOf(point, set, false, 1)[0].String()})
		hang()
	},
	"replays": func([]string) {
		point, set := greet()
		repeat(message{Type: typeHit, Point: point, Offset: offsetsOf(point, set, true, 1)[0].String()}, time.Millisecond)
	},
	"makes hits up": func([]string) {
		_, set := greet()
		own := Point(walk.RandomPoint().Bytes())
		for _, offset := range offsetsOf(own, set, true, 3) {
			say(message{Type: typeHit, Point: own, Offset: offset.String()})
		}
		repeat(message{Type: typeProgress, Keys: 1e9}, 20*time.Millisecond)
	},
	"five hits on a point": func([]string) {
		point, set := greet()
		for _, offset := range offsetsOf(point, set, true, 5) {
			say(message{Type: typeHit, Point: point, Offset: offset.String()})
		}
		repeat(message{Type: typeProgress, Keys: 1}, 20*time.Millisecond)
	},
	"gpu": actAsGPU,
}

func serveOn(engine walk.Engine, in io.Reader) {
	job, err := Accept(context.Background(), in)
	if err == nil {
		err = job.Serve(context.Background(), os.Stdout, crewOf(engine))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func crewOf(engine walk.Engine) Crew {
	return Crew{engine.Name(), 2 * engine.Shape().Starts, func(ctx context.Context, ledger walk.Ledger) error {
		return walk.Run(ctx, engine, ledger)
	}}
}

// greet plays a worker's opening, and returns its one point and the patterns.
func greet() (Point, *pattern.Set) {
	job, err := Accept(context.Background(), os.Stdin)
	if err != nil {
		panic(err)
	}
	say(message{Type: typeHello, Engine: "fake", Want: 1})
	for {
		if m := <-job.inbox.messages; m.Type == typePoints {
			return m.Points[0], job.set
		}
	}
}

func say(m message) { _ = m.send(os.Stdout) } // a closed pipe ends the process

func hang() { time.Sleep(time.Hour) }

func repeat(m message, pause time.Duration) {
	for {
		say(m)
		time.Sleep(pause)
	}
}

func flood(w io.Writer, text string) {
	for {
		fmt.Fprint(w, strings.Repeat(text, 100))
	}
}

// offsetsOf returns the first offsets from a point that are hits, or that are not.
func offsetsOf(encoded Point, set *pattern.Set, hits bool, count int) (offsets []*big.Int) {
	point, err := walk.ParsePoint(encoded[:])
	if err != nil {
		panic(err)
	}
	for n := int64(0); len(offsets) < count; n++ {
		if key := walk.KeyAt(point, big.NewInt(n)); set.Match(&key) == hits {
			offsets = append(offsets, big.NewInt(n))
		}
	}
	return offsets
}

func compile(t testing.TB, texts ...string) *pattern.Set {
	t.Helper()
	set, err := pattern.Compile(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// book is a ledger that records what was done with it, and the log beside it.
type book struct {
	mutex   sync.Mutex
	set     *pattern.Set
	leased  int
	settled int
	found   [][32]byte
	spares  int
	keys    uint64
	log     strings.Builder
}

// with runs f under the book's lock.
func (b *book) with(f func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	f()
}

func (b *book) Patterns() (set *pattern.Set) { b.with(func() { set = b.set }); return set }
func (b *book) Count(keys uint64)            { b.with(func() { b.keys += keys }) }
func (b *book) CountSpare()                  { b.with(func() { b.spares++ }) }
func (b *book) Lease() walk.Base             { b.with(func() { b.leased++ }); return loan{b, walk.RandomPoint()} }
func (b *book) Write(p []byte) (int, error)  { b.with(func() { b.log.Write(p) }); return len(p), nil }

type loan struct {
	book  *book
	point *edwards25519.Point
}

func (l loan) Point() *edwards25519.Point { return l.point }

// Settle trusts the offsets, so that a wrong one that gets this far shows in the book.
func (l loan) Settle(offsets ...*big.Int) error {
	var found [][32]byte
	for _, offset := range offsets {
		found = append(found, walk.KeyAt(l.point, offset))
	}
	l.book.with(func() { l.book.settled, l.book.found = l.book.settled+1, append(l.book.found, found...) })
	return nil
}

// await waits until the condition holds, which it tests under the book's lock.
func (b *book) await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline, met := time.Now().Add(2*time.Minute), false; !met; time.Sleep(5 * time.Millisecond) {
		b.with(func() {
			if met = condition(); !met && time.Now().After(deadline) {
				t.Fatalf("gave up waiting for %s; the log:\n%s", what, &b.log)
			}
		})
	}
}

func newTeam(t testing.TB, b *book, commands ...string) *Team {
	t.Helper()
	team, err := NewTeam(commands, "", 0, slog.New(slog.NewTextHandler(b, nil)))
	if err != nil {
		t.Fatal(err)
	}
	team.timing.firstPause, team.timing.exit = time.Millisecond, 50*time.Millisecond
	return team
}

// start runs a team's first worker. The function that it returns stops it, and demands a clean end.
func start(t testing.TB, team *Team, b *book) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- team.Run(ctx, 0, b) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the worker was dropped: %v", err)
		}
		if b.leased != b.settled {
			t.Errorf("%d bases were leased but %d settled", b.leased, b.settled)
		}
	})
	t.Cleanup(stop)
	return stop
}
