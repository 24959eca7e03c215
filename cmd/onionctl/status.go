//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision"
	"github.com/onionctl/onionctl/provision/config"
)

var statusFormats = []string{"table", "json", "prometheus"}

func statusCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each service's address and level, with the evidence",
		Long: "Show how far each service has got: missing, configured, loaded, published or reachable.\n" +
			"Exit with status 3 if one is below its wanted level or in conflict.",
		Args: noArguments,
	}
	load := addConfigFlags(cmd, slices.Concat(vaultFlags, levelFlags)...)
	format := cmd.Flags().String("format", "table", "table, json, or prometheus for node_exporter")
	file := cmd.Flags().String("output", "", "replace this `FILE`, in one step and with mode 0644, in place of printing")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(statusFormats, cobra.ShellCompDirectiveNoFileComp)) // fails only for a missing flag

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !slices.Contains(statusFormats, *format) {
			return exit.With(exit.Usage, fmt.Errorf("--format is table, json or prometheus, not %q", *format))
		}
		if out.json && !cmd.Flags().Changed("format") {
			*format = "json"
		}
		out.json = out.json || *format == "json" && *file == ""
		cfg, err := load()
		if err != nil {
			return err
		}
		report, err := provision.Status(cmd.Context(), cfg, provision.Options{Log: out.log})
		// Metrics are written after a failure too, or the last good ones would stand for ever.
		if report == nil && *format != "prometheus" {
			return err
		}
		var text bytes.Buffer
		switch *format {
		case "prometheus":
			printMetrics(&text, cfg.Path, report, time.Now())
		case "json":
			_ = json.NewEncoder(&text).Encode(report) // plain fields, into memory
		default:
			var to screen
			if *file == "" {
				to = out.screen()
			}
			printTable(&text, report, to)
		}
		if *file != "" {
			if writeErr := durable.ReplacePath(filepath.Clean(*file), durable.Access{Mode: 0o644}, durable.Bytes(text.Bytes())); writeErr != nil {
				err = exit.With(exit.Failed, errors.Join(writeErr, err))
			}
			text.Reset()
		}
		out.result(report, func(w io.Writer) { fmt.Fprint(w, text.String()) })
		return withNextStep(err, cfg, report)
	}
	return cmd
}

// withNextStep says what to do about a service that is below its level.
func withNextStep(err error, cfg *config.Config, report *provision.Report) error {
	hasActions := func(s provision.Service) bool { return len(s.Actions) > 0 }
	switch {
	case exit.CodeOf(err) != exit.Pending:
		return err
	case slices.ContainsFunc(report.Services, hasActions):
		return fmt.Errorf("%w\n'onionctl plan' shows what 'onionctl apply' would change", err)
	case cfg.Tor.Manager == config.Private:
		return fmt.Errorf("%w\n%s", err, privateTorHint(cfg))
	}
	return err
}
