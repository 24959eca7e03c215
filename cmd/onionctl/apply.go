//go:build linux

package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/provision"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/search"
	"github.com/onionctl/onionctl/systemd"
)

func applyCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Make this host run the configuration's services",
		Long: "Find the missing keys, install them, patch torrc, have Tor load it, and wait for Tor's\n" +
			"confirmation. If Tor does not take the change, it is rolled back. No key is ever deleted.",
		Args: noArguments,
	}
	load := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		surviveClosedPipes() // a line of the log must not end the program between a change and its rollback
		cfg, err := load()
		if err != nil {
			return err
		}
		report, err := provision.Apply(cmd.Context(), cfg, applyOptions(out, load))
		if report != nil {
			out.result(report, func(w io.Writer) { out.printApplied(w, report, err == nil) })
		}
		if err == nil && report.Changed && cfg.Tor.Manager == config.Private {
			out.log.Info(privateTorHint(cfg))
		}
		return err
	}
	return cmd
}

func applyOptions(out *output, load func() (*config.Config, error)) provision.Options {
	return provision.Options{Log: out.log, Reread: load, Progress: func(p search.Progress) {
		out.progress(p)
		systemd.NotifyStatus(p.String())
	}}
}

func privateTorHint(cfg *config.Config) string {
	return "a private Tor keeps running only under 'onionctl run -c " + cfg.Path + "'"
}
