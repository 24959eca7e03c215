package torconf

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryAbbreviationMeansWhatItMeansToTor(t *testing.T) {
	needTor(t)
	meaning := map[string]string{}
	var torrc strings.Builder
	for _, option := range knownOptions {
		for n := range len(option.name) {
			if key := strings.ToLower(option.name[:n+1]); meaning[key] == "" {
				meaning[key] = key
				torrc.WriteString("/" + key + "\n")
			}
		}
	}
	output, _ := runTor(t, tree{"torrc": torrc.String()}.write(t, t.TempDir()), "--verify-config")
	for _, match := range regexp.MustCompile(`abbreviation '(\w+)' is deprecated. Please use '(\w+)'`).FindAllStringSubmatch(output, -1) {
		meaning[match[1]] = match[2]
	}
	known := map[string]bool{}
	for _, option := range knownOptions {
		known[strings.ToLower(option.name)] = true
	}
	for key, want := range meaning {
		if !known[strings.ToLower(want)] {
			want = key
		}
		if got := lookup(key).name; !strings.EqualFold(got, want) {
			t.Errorf("%s is read as %s; Tor reads %s", key, got, meaning[key])
		}
	}
}

func TestEveryServiceOptionOfTorIsKnown(t *testing.T) {
	needTor(t)
	names, _ := runTor(t, tree{"torrc": ""}.write(t, t.TempDir()), "--list-torrc-options")
	found := regexp.MustCompile(`(?m)^HiddenService\w+`).FindAllString(names, -1)
	if len(found) == 0 {
		t.Fatalf("no service option among:\n%s", names)
	}
	for _, name := range found {
		if lookup(name).shortest == "" {
			t.Errorf("%s is missing from knownOptions; see whether it is global", name)
		}
	}
}
