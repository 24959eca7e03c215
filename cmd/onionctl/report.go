//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/onionctl/onionctl/provision"
	"github.com/onionctl/onionctl/search"
)

func printActions(w io.Writer, report *provision.Report, to screen) (printed bool) {
	list := func(heading string, actions []string) {
		if len(actions) > 0 {
			fmt.Fprintf(w, "%s\n  - %s\n", to.paint(bold, heading), strings.Join(actions, "\n  - "))
			printed = true
		}
	}
	for _, s := range report.Services {
		list(s.Name, s.Actions)
	}
	list("Tor", report.Actions)
	return printed
}

func (o *output) printApplied(w io.Writer, report *provision.Report, succeeded bool) {
	to := o.screen()
	if printActions(w, report, to) {
		fmt.Fprintln(w)
	}
	printTable(w, report, to)
	if !report.Changed && succeeded {
		fmt.Fprintln(w, "\nNothing changed.")
	}
}

func (o *output) printPlan(w io.Writer, report *provision.Report, succeeded bool) {
	to := o.screen()
	if printActions(w, report, to) && report.Diff != "" {
		fmt.Fprintln(w)
	}
	for line := range strings.Lines(report.Diff) {
		if colour := map[byte]string{'+': green, '-': red}[line[0]]; colour != "" {
			line = to.paint(colour, strings.TrimSuffix(line, "\n")) + "\n"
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
