package remote

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/onionctl/onionctl/internal/pattern"
)

func TestFaultyWorkersAreNamedAndDropped(t *testing.T) {
	const brief = 300 * time.Millisecond
	hit := func(point, offset string) string {
		return act("greets and says", `{"onionctl":1,"type":"hit","point":"`+point+`","offset":"`+offset+`"}`)
	}
	cases := []struct {
		name, command, want string
		restarts, keys      int
		hurry               func(*timing)
	}{
		{name: "dies", command: act("dies"), want: "exit status 7; it last said: noise / noise /  ]0;title  2Jout of  memory", restarts: 2},
		{name: "missing", command: "/no/such/program", want: "cannot be started"},
		{name: "never starts", command: act("silent"), want: "did not start within", hurry: func(t *timing) { t.start = brief }},
		{name: "hangs", command: act("hangs"), want: "made no progress", restarts: 2, hurry: func(t *timing) { t.silence = brief }},
		{name: "counts no keys", command: act("idles"), want: "made no progress", restarts: 2, hurry: func(t *timing) { t.silence = brief }},
		{name: "finds nothing", command: act("finds nothing"), want: "has shown none"},
		{name: "makes hits up", command: act("makes hits up"), want: "has shown none"},
		{name: "boasts", command: act("boasts"), want: "which no machine can try"},
		{name: "floods", command: act("floods"), want: "flooded its output"},
		{name: "floods its banner", command: act("floods its banner"), want: "flooded its output"},
		{name: "floods one line", command: act("floods one line"), want: "a line of more than 16 KiB"},
		{name: "floods stderr", command: act("floods stderr"), want: "flooded its standard error"},
		{name: "echoes", command: act("echoes"), want: "echoes its input"},
		{name: "wrong offset", command: act("wrong offset"), want: "matches no prefix"},
		{name: "replays", command: act("replays"), want: "twice", keys: 1},
		{name: "negative offset", command: hit("POINT", "-1"), want: "an offset outside"},
		{name: "huge offset", command: hit("POINT", strings.Repeat("9", 58)), want: "an offset outside"},
		{name: "offset that is no number", command: hit("POINT", `\u001b[2J`), want: "which is no number"},
		{name: "bad point", command: hit("02"+strings.Repeat("0", 62), "1"), want: "which is no point"},
		{name: "noise after hello", command: act("greets and says", "\x1b[2J"), want: "a line that is no message"},
		{name: "second hello", command: act("greets and says", `{"onionctl":1,"type":"hello"}`), want: "out of turn"},
		{name: "no hello", command: act("says", `{"onionctl":1,"type":"progress","keys":1}`), want: "out of turn"},
		{name: "newer version", command: act("says", `{"onionctl":2,"type":"hello","want":"more"}`), want: "install the same onionctl"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b := &book{set: compile(t, "a")}
			team := newTeam(t, b, c.command)
			if c.hurry != nil {
				c.hurry(&team.timing)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			err := team.Run(ctx, 0, b)
			if err == nil || !strings.HasPrefix(err.Error(), "worker 1 (") || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want worker 1 and %q", err, c.want)
			}
			if strings.ContainsFunc(err.Error(), unicode.IsControl) || len(err.Error()) > 2*keptBytes {
				t.Errorf("the error is unfit for a terminal: %q", err)
			}
			if restarts := strings.Count(b.log.String(), "starting it again"); restarts != c.restarts {
				t.Errorf("%d restarts, want %d", restarts, c.restarts)
			}
			if len(b.found) != c.keys || b.spares != 0 {
				t.Errorf("%d hits and %d spare ones reached the ledger, want %d and none", len(b.found), b.spares, c.keys)
			}
			if b.leased != b.settled || team.Searching.Load() != 0 {
				t.Errorf("%d bases leased, %d settled, %d workers counted as searching", b.leased, b.settled, team.Searching.Load())
			}
		})
	}
}

func TestWorkerFindsKeys(t *testing.T) {
	for name, command := range map[string]string{
		"plain":              act("honest"),
		"after a banner":     act("banner"),
		"killed in mid-line": act("dies once", filepath.Join(t.TempDir(), "died")),
	} {
		t.Run(name, func(t *testing.T) {
			b := &book{set: compile(t, "ab")}
			stop := start(t, newTeam(t, b, command), b)
			// More than its first points, so that they must have been renewed.
			b.await(t, "keys", func() bool { return len(b.found) > 3*extraPoints && b.keys > 0 })
			stop()
			for _, key := range b.found {
				if !b.set.Match(&key) {
					t.Fatalf("%x matches no prefix", key)
				}
			}
		})
	}
}

func TestSteadyWorkerIsRestartedBeyondTheUsualTries(t *testing.T) {
	b := &book{set: compile(t, "a")}
	team := newTeam(t, b, act("greets and says", `{"onionctl":1,"type":"progress","keys":1}`))
	team.timing.steady, team.timing.silence = time.Nanosecond, 500*time.Millisecond
	start(t, team, b)
	b.await(t, "restarts", func() bool { return b.keys > triesWhenNew })
}

func TestQueuedWorkerJoinsWhileOthersSearch(t *testing.T) {
	b, granted := &book{set: compile(t, "ab")}, filepath.Join(t.TempDir(), "granted")
	team := newTeam(t, b, act("queued", granted))
	team.timing.start = 20 * time.Millisecond
	team.Searching.Add(1)
	start(t, team, b)
	b.await(t, "a warning", func() bool { return strings.Contains(b.log.String(), "has not started") })
	if err := os.WriteFile(granted, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.await(t, "a key", func() bool { return len(b.found) > 0 })
}

func TestWorkerFollowsThePatterns(t *testing.T) {
	many := []string{"ab"}
	for n := range pattern.MaxPatterns - 1 {
		many = append(many, "zzzzzzzz"+string([]byte{'a' + byte(n&15), 'a' + byte(n>>4&15), 'a' + byte(n>>8&15), 'a' + byte(n>>12&15), 'a' + byte(n>>16)}))
	}
	b := &book{set: compile(t, slices.Concat(many[:len(many)-1], []string{"b"})...)}
	narrow := compile(t, many...)
	start(t, newTeam(t, b, act("honest")), b)
	b.await(t, "a key", func() bool { return len(b.found) > 0 })
	b.with(func() { b.set = narrow })
	// Under the first set, 32 hits in 33 start with b; those still under way are no fault.
	b.await(t, "the narrower set", func() bool {
		return len(b.found) > 20 && !slices.ContainsFunc(b.found[len(b.found)-20:], func(key [32]byte) bool { return !narrow.Match(&key) })
	})
}

func TestOnlyTheFirstHitOnAPointReachesItsBase(t *testing.T) {
	b := &book{set: compile(t, "a")}
	stop := start(t, newTeam(t, b, act("five hits on a point")), b)
	b.await(t, "the progress after the hits", func() bool { return b.keys > 0 })
	stop()
	if len(b.found) != 1 || b.spares != 4 {
		t.Errorf("%d hits settled and %d counted as spare, want 1 and 4", len(b.found), b.spares)
	}
}

func TestHostPingsAndBoundsThePoints(t *testing.T) {
	b := &book{set: compile(t, "a")}
	team := newTeam(t, b, slices.Repeat([]string{"unused"}, 1024)...)
	team.timing.ping = time.Millisecond
	toWorker, stdin := io.Pipe()
	defer toWorker.Close()
	stdout, fromWorker := io.Pipe()
	defer fromWorker.Close()
	go func() { _ = newSession(team, "worker", b).converse(t.Context(), stdin, stdout) }()
	go func() { _ = message{Type: typeHello, Want: 1 << 40}.send(fromWorker) }()

	box, lots := newInbox(t.Context(), toWorker), []int{}
	for pings := 0; pings < 50; {
		if m := <-box.messages; m.Type == typePoints {
			lots = append(lots, len(m.Points))
		} else if m.Type == typePing && len(lots) > 0 {
			pings++
		}
	}
	if !slices.Equal(lots, []int{teamPoints / 1024}) {
		t.Errorf("the worker got lots of %d points, want its share of %d at once", lots, teamPoints/1024)
	}
}

func TestABatchOfKeysMayPrecedeItsHits(t *testing.T) {
	var c claims
	for report := range 10 * graceReports {
		if err := c.add(1e6, 1.0/32, time.Hour); err != nil {
			t.Fatal(err)
		}
		if report%5 == 4 {
			c.prove()
		}
	}
}

// Whatever a worker sends, only true hits reach the ledger, and no escape reaches the terminal.
func FuzzWorkerLines(f *testing.F) {
	const hello = `{"onionctl":1,"type":"hello","engine":"\u001b[2J","want":2}` + "\n"
	f.Add([]byte("banner\r\n" + hello + `{"onionctl":1,"type":"progress","keys":5}` + "\n"))
	f.Add([]byte(hello + strings.Repeat(`{"onionctl":1,"type":"hit","point":"POINT","offset":"1"}`+"\n", 2)))
	f.Add([]byte(hello + `0: {"onionctl":1,"type":"hit","point":"POINT","offset":"18446744073709551616"}` + "\n"))
	set := compile(f, "[a-p]")
	f.Fuzz(func(t *testing.T, output []byte) {
		b := &book{set: set}
		team := newTeam(t, b, "unused")
		team.points = 4
		s := newSession(team, "worker", b)
		var point []byte
		for line := range bytes.Lines(output) {
			for len(s.loans.unsent) > 0 {
				point, _ = (<-s.loans.unsent)[0].MarshalText()
			}
			if err := s.receive(bytes.ReplaceAll(line, []byte("POINT"), point)); err != nil {
				if strings.ContainsFunc(err.Error(), unicode.IsControl) {
					t.Errorf("control characters in %q", err)
				}
				break
			}
		}
		s.leave()
		if words := s.words.String(); strings.ContainsFunc(words, unicode.IsControl) {
			t.Errorf("control characters in %q", words)
		}
		if b.leased != b.settled || b.leased > team.points+len(b.found) {
			t.Errorf("%d bases leased and %d settled for %d hits", b.leased, b.settled, len(b.found))
		}
		if slices.ContainsFunc(b.found, func(key [32]byte) bool { return !set.Match(&key) }) {
			t.Error("a wrong offset reached the ledger")
		}
	})
}
