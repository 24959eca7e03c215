//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/onionctl/onionctl/provision"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscaper.Replace(strings.ToValidUTF8(value, "\ufffd")) + `"`
}

// printMetrics writes Prometheus text. The label "config" keeps the files of two instances apart,
// as node_exporter demands. A nil report is a status that could not look.
func printMetrics(w io.Writer, configPath string, report *provision.Report, now time.Time) {
	config := label("config", configPath)
	family := func(name, help string) { fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help) }
	family("onionctl_status_success", "Whether status could inspect the host.")
	fmt.Fprintf(w, "onionctl_status_success{%s} %d\n", config, number(report != nil))
	family("onionctl_status_timestamp_seconds", "When status last ran.")
	fmt.Fprintf(w, "onionctl_status_timestamp_seconds{%s} %d\n", config, now.Unix())
	if report == nil {
		return
	}
	for _, metric := range []struct {
		name, help string
		value      func(provision.Service) int
	}{
		{"onionctl_service_level", "0 missing, 1 configured, 2 loaded, 3 published, 4 reachable.",
			func(s provision.Service) int { return s.Level.Rank() }},
		{"onionctl_service_wanted_level", "The level that the service should have.",
			func(s provision.Service) int { return s.Wanted.Rank() }},
		{"onionctl_service_healthy", "Whether nothing shows the service below its wanted level or in conflict.",
			func(s provision.Service) int { return number(s.Healthy) }},
		{"onionctl_service_pending_actions", "How many actions apply would take.",
			func(s provision.Service) int { return len(s.Actions) }},
	} {
		family(metric.name, metric.help)
		for _, s := range report.Services {
			fmt.Fprintf(w, "%s{%s,%s} %d\n", metric.name, config, label("service", s.Name), metric.value(s))
		}
	}
	family("onionctl_service_info", "The address of each public service.")
	for _, s := range report.Services {
		if s.Address != "" && !s.Private { // every user may read this file
			fmt.Fprintf(w, "onionctl_service_info{%s,%s,%s} 1\n", config, label("service", s.Name), label("address", s.Address))
		}
	}
}

func number(truth bool) int {
	if truth {
		return 1
	}
	return 0
}
