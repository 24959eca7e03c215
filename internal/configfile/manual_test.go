package configfile

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func manual(t testing.TB) string {
	text, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func manualExamples(t testing.TB) []string {
	var examples []string
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
		examples = append(examples, match[1])
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no example")
	}
	return examples
}

func TestManualExamples(t *testing.T) {
	for _, example := range manualExamples(t) {
		mustParse(t, example)
	}
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| (\\d+) \\| `(.*)` \\|$").FindAllStringSubmatch(manual(t), -1)
	if len(rows) == 0 {
		t.Fatal("the manual has no table of ports")
	}
	for _, row := range rows {
		equal(t, row[1], fmt.Sprint(mustParse(t, withPorts("\n      - "+row[1])).Services[0].Ports), fmt.Sprintf("[{%s %s}]", row[2], row[3]))
	}
}

func TestManualNamesEverything(t *testing.T) {
	words := slices.Concat(serviceKeys, clientKeys, knownServiceOptions, ownTorOptions)
	for _, s := range settings {
		if words = append(words, s.key); s.flag != "" {
			words = append(words, "--"+s.flag)
		}
		if !s.fileOnly {
			words = append(words, s.variable())
		}
	}
	text := manual(t)
	for _, word := range words {
		if !strings.Contains(text, "`"+word+"`") {
			t.Errorf("the manual lacks %s", word)
		}
	}
}

func TestEveryServiceOptionOfTorIsKnown(t *testing.T) {
	listed, err := exec.Command("tor", "--list-torrc-options").Output()
	options := regexp.MustCompile(`(?m)^HiddenService.*`).FindAllString(string(listed), -1)
	if err != nil || len(options) == 0 {
		t.Fatalf("tor lists no options: %v", err)
	}
	for _, option := range options {
		if !slices.Contains(knownServiceOptions, option) {
			t.Errorf("%s is neither checked nor refused", option)
		}
	}
}
