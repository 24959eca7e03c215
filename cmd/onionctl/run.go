//go:build linux

package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/provision"
)

func runCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Apply, and keep a private Tor running in the foreground",
		Long: "Apply a configuration with 'manager: private', and keep its Tor running until interrupted.\n" +
			"Meanwhile apply and status work on that Tor.",
		Args: noArguments,
	}
	load := addConfigFlags(cmd, slices.Concat(levelFlags, hardwareFlags, []string{"state-dir", "timeout"})...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		surviveClosedPipes() // the services outlive the reader of their log
		return provision.Run(cmd.Context(), cfg, applyOptions(out, load), func(report *provision.Report) {
			out.result(report, func(w io.Writer) { out.printApplied(w, report, false) })
		})
	}
	return cmd
}
