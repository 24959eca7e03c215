//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/onionctl/onionctl/provision"
)

const (
	levelWidth = len(provision.Configured)
	gap        = "  "
)

// printTable gives each service a line. Where those would wrap, the address gets a line of its own.
func printTable(w io.Writer, report *provision.Report, to screen) {
	if len(report.Services) == 0 {
		fmt.Fprintln(w, "The configuration lists no services.")
		return
	}
	nameWidth, addressWidth, evidenceWidth := len("SERVICE"), len("ADDRESS"), len("EVIDENCE")
	for _, s := range report.Services {
		nameWidth, addressWidth, evidenceWidth = max(nameWidth, len(s.Name)), max(addressWidth, len(s.Address)), max(evidenceWidth, len(evidence(s)))
	}
	narrow := to.width > 0 && to.width < nameWidth+addressWidth+levelWidth+evidenceWidth+3*len(gap)
	start := func(name, address string) string {
		if narrow {
			return pad(name, nameWidth)
		}
		return pad(name, nameWidth) + gap + pad(address, addressWidth)
	}
	fmt.Fprintln(w, to.paint(bold, start("SERVICE", "ADDRESS")+gap+pad("LEVEL", levelWidth)+gap+"EVIDENCE"))
	for _, s := range report.Services {
		colour := green
		if !s.Healthy {
			colour = red
		}
		fmt.Fprintln(w, start(s.Name, cmp.Or(s.Address, "-"))+gap+to.paint(colour, pad(string(s.Level), levelWidth))+gap+evidence(s))
		if narrow && s.Address != "" {
			fmt.Fprintln(w, gap+s.Address)
		}
	}
}

func pad(text string, width int) string { return fmt.Sprintf("%-*s", width, text) }

func evidence(s provision.Service) string {
	if s.Conflict != "" {
		return "in conflict; " + s.Evidence
	}
	return s.Evidence
}
