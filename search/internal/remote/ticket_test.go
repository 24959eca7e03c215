package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/search/internal/cpu"
)

// savedForms are the ways in which a line comes back from other people's shells and queues.
var savedForms = map[string]func(line string) string{
	"as written":   func(line string) string { return line },
	"no newline":   strings.TrimSpace,
	"CRLF and BOM": func(line string) string { return "\ufeff" + strings.ReplaceAll(line, "\n", "\r\n") },
	"UTF-16": func(line string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line) // of ASCII
		return encoded
	},
	"sorted and indented": func(line string) string {
		var fields map[string]any
		_ = json.Unmarshal([]byte(line), &fields) // the test fails on null
		indented, _ := json.MarshalIndent(fields, "", "  ")
		return string(indented)
	},
}

func TestTicketRoundTrip(t *testing.T) {
	point, set := walk.RandomPoint(), compile(t, "ab")
	seen := map[string]bool{}
	for name, save := range savedForms {
		t.Run(name, func(t *testing.T) {
			var out bytes.Buffer
			job := save(string(Ticket(Point(point.Bytes()), set)))
			if err := serve(t.Context(), strings.NewReader(job), &out, crewOf(cpu.Open(1)[0])); err != nil {
				t.Fatal(err)
			}
			results, err := ReadResults(strings.NewReader(save(out.String())))
			if err != nil || len(results) != 1 || results[0].Point != Point(point.Bytes()) {
				t.Fatalf("got %v, %v", results, err)
			}
			if _, err := CheckHit(point, results[0].Offset, set); err != nil {
				t.Error(err)
			}
			start := new(big.Int).Rsh(results[0].Offset, 80).String()
			if start == "0" || seen[start] {
				t.Errorf("the run did not start at a random 128-bit offset: it found %d", results[0].Offset)
			}
			seen[start] = true
		})
	}
}

func TestTicketIsNotEndedByAWrongHit(t *testing.T) {
	var out bytes.Buffer
	job := Ticket(Point(walk.RandomPoint().Bytes()), compile(t, "neverfound22"))
	err := serve(t.Context(), bytes.NewReader(job), &out, Crew{Run: func(_ context.Context, ledger walk.Ledger) error {
		return ledger.Lease().Settle(big.NewInt(1))
	}})
	if err == nil || out.Len() > 0 {
		t.Errorf("got %v and the output %q", err, &out)
	}
}

func TestUnwritableResultIsInTheError(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(errors.New("disk full"))
	job := Ticket(Point(walk.RandomPoint().Bytes()), compile(t, "a"))
	err := serve(t.Context(), bytes.NewReader(job), w, crewOf(cpu.Open(1)[0]))
	if err == nil {
		t.Fatal("no error")
	}
	if _, readErr := ReadResults(strings.NewReader(err.Error())); readErr != nil {
		t.Errorf("%v: %v", err, readErr)
	}
}

func resultLine(offset string) string {
	return string(message{Type: typeResult, Point: Point{9}, Offset: offset}.line())
}

func TestResultsAmongNoise(t *testing.T) {
	log := "Welcome {to the cluster\n{\"motd\": 1}\n0 of 1 found, 43.7 G keys/s\n" + resultLine("1")[:40] + "\n" +
		string(message{Type: typeProgress, Keys: 1}.line()) + "3: " + resultLine("2") + "\ufeff" + resultLine("3") + "slurmstepd: done\n"
	results, err := ReadResults(strings.NewReader(log))
	if err != nil || len(results) != 2 || results[0].Offset.Int64() != 2 || results[1].Offset.Int64() != 3 {
		t.Errorf("got %v, %v; want the offsets 2 and 3", results, err)
	}
}

func TestLackOfResultsIsExplained(t *testing.T) {
	for content, want := range map[string]string{
		"": "holds no result",
		string(Ticket(Point{9}, compile(t, "a"))):     "it is a ticket",
		`{"onionctl":2,"type":"result","offset":[1]}`: "version 2",
		`{"onionctl":1,"type":"result","point":"09"}`: "damaged",
		resultLine("1e5"): "damaged",
	} {
		if _, err := ReadResults(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

// No text before or after a result hides it.
func FuzzResults(f *testing.F) {
	f.Add("banner {\r\n", "}\n")
	f.Add(resultLine("7"), `{"onionctl":2,"type":"result"}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		results, err := ReadResults(strings.NewReader("\n" + before + resultLine("123456789") + after))
		for _, result := range results {
			if result.Point == (Point{9}) && result.Offset.Cmp(big.NewInt(123456789)) == 0 {
				return
			}
		}
		t.Errorf("got %v, %v", results, err)
	})
}
