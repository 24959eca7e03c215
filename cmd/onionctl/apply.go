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
		Args: cobra.NoArgs,
	}
	load := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		report, err := provision.Apply(cmd.Context(), cfg, applyOptions(out, load))
		if report != nil {
			out.result(report, func(w io.Writer) { out.printApplied(w, report, err == nil) })
		}
		return err
	}
	return cmd
}

func runCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Apply, and keep a private Tor running in the foreground",
		Long: "Apply a configuration with 'manager: private', and keep its Tor running until interrupted.\n" +
			"Meanwhile apply and status work on that Tor.",
		Args: cobra.NoArgs,
	}
	load := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		return provision.Run(cmd.Context(), cfg, applyOptions(out, load), func(report *provision.Report) {
			out.result(report, func(w io.Writer) { out.printApplied(w, report, false) })
		})
	}
	return cmd
}

func applyOptions(out *output, load func() (*config.Config, error)) provision.Options {
	return provision.Options{Log: out.log, Reread: load, Progress: func(p search.Progress) {
		out.progress(p)
		systemd.NotifyStatus(p.String())
	}}
}
