package configfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// holdsForAnyFile checks that a file is refused with its name on each line, or else gives
// a Config that is fit for torrc and that reads back from its description.
func holdsForAnyFile(t *testing.T, text string) (accepted bool) {
	cfg, err := parse(text)
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !strings.HasPrefix(line, "c.yaml:") || hasControl(line) {
				t.Fatalf("%q: the error has the line %q", text, line)
			}
		}
		return false
	}
	if hasControl(fmt.Sprint(*cfg)) {
		t.Fatalf("%q: a control character in %+v", text, cfg)
	}
	for _, service := range cfg.Services {
		if len(service.Ports) == 0 && !service.Absent || strings.Contains(service.Name, "/") || service.Public && service.Clients != nil {
			t.Fatalf("%q: the service %+v", text, service)
		}
	}
	described, _ := json.Marshal(Describe(cfg))
	again, _ := json.Marshal(Describe(mustParse(t, string(described))))
	equal(t, text, string(again), string(described))
	return true
}

func TestMutatedFiles(t *testing.T) {
	const pieces = " \n\t:-[]{},#&*!|>'\"?\\/.0a~"
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 2000 {
		at := random.IntN(len(everyKey) - 2)
		if holdsForAnyFile(t, everyKey[:at]+string(pieces[random.IntN(len(pieces))])+everyKey[at+random.IntN(3):]) {
			accepted++
		}
	}
	if accepted < 100 {
		t.Errorf("only %d files were accepted, so little was checked", accepted)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	for _, example := range manualExamples(f) {
		f.Add(example)
	}
	f.Fuzz(func(t *testing.T, text string) { holdsForAnyFile(t, text) })
}
