//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/onionctl/onionctl/internal/console"
	"github.com/onionctl/onionctl/provision"
	"github.com/onionctl/onionctl/search"
)

const (
	bold  = "1"
	red   = "31"
	green = "32"
)

// palette colours text if it is true.
type palette bool

func (p palette) paint(colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (o *output) colourful() bool { return console.Colourful(o.stdout) }

// printTable pads before it paints, since escapes take no room on the screen.
func printTable(w io.Writer, report *provision.Report, colours palette) {
	if len(report.Services) == 0 {
		fmt.Fprintln(w, "The configuration lists no services.")
		return
	}
	nameWidth, addressWidth := len("SERVICE"), len("ADDRESS")
	for _, s := range report.Services {
		nameWidth, addressWidth = max(nameWidth, utf8.RuneCountInString(s.Name)), max(addressWidth, len(s.Address))
	}
	const levelWidth = len(provision.Configured)
	fmt.Fprintln(w, colours.paint(bold, fmt.Sprintf("%-*s  %-*s  %-*s  EVIDENCE", nameWidth, "SERVICE", addressWidth, "ADDRESS", levelWidth, "LEVEL")))
	for _, s := range report.Services {
		colour, evidence := green, s.Evidence
		if !s.Healthy {
			colour = red
		}
		if s.Conflict != "" {
			evidence = "in conflict; " + evidence
		}
		fmt.Fprintf(w, "%-*s  %-*s  %s  %s\n", nameWidth, s.Name, addressWidth, cmp.Or(s.Address, "-"),
			colours.paint(colour, fmt.Sprintf("%-*s", levelWidth, s.Level)), evidence)
	}
}

func printActions(w io.Writer, report *provision.Report, colours palette) {
	list := func(heading string, actions []string) {
		if len(actions) > 0 {
			fmt.Fprintf(w, "%s\n  - %s\n", colours.paint(bold, heading), strings.Join(actions, "\n  - "))
		}
	}
	for _, s := range report.Services {
		list(s.Name, s.Actions)
	}
	list("Tor", report.Actions)
}

func (o *output) printApplied(w io.Writer, report *provision.Report, succeeded bool) {
	colours := palette(o.colourful())
	if printActions(w, report, colours); report.Changed {
		fmt.Fprintln(w)
	}
	printTable(w, report, colours)
	if !report.Changed && succeeded {
		fmt.Fprintln(w, "\nNothing changed.")
	}
}

func (o *output) printPlan(w io.Writer, report *provision.Report, succeeded bool) {
	colours := palette(o.colourful())
	printActions(w, report, colours)
	if report.Diff != "" {
		fmt.Fprintln(w)
	}
	for line := range strings.Lines(report.Diff) {
		if colour := map[byte]string{'+': green, '-': red}[line[0]]; colour != "" {
			line = colours.paint(colour, strings.TrimSuffix(line, "\n")) + "\n"
		}
		fmt.Fprint(w, line)
	}
	switch forecast := report.Search; {
	case forecast != nil && forecast.KeysPerSecond == 0:
		fmt.Fprintln(w, "\nThe search is left to workers, whose rate shows once they run.")
	case forecast != nil:
		fmt.Fprintf(w, "\nSearch on this host, at %s: wait 50%%: %s, 95%%: %s\n", search.FormatRate(forecast.KeysPerSecond), forecast.Median, forecast.Likely)
	case !report.Changed && succeeded:
		fmt.Fprintln(w, "Nothing to do.")
	}
}
