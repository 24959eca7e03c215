//go:build linux

package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision"
)

func planCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would do, and write nothing",
		Long:  "Show each action that apply would take, the diff of torrc, and the expected search time.",
		Args:  noArguments,
	}
	load := addConfigFlags(cmd, slices.Concat(vaultFlags, hardwareFlags, []string{"validate"})...)
	configfile.AddDraftFlag(cmd.Flags())
	check := cmd.Flags().Bool("check", false, "exit with status 3 if changes are pending")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		report, err := provision.Plan(cmd.Context(), cfg, provision.Options{Log: out.log})
		if report != nil {
			out.result(report, func(w io.Writer) { out.printPlan(w, report, err == nil) })
		}
		if err == nil && *check && report.Changed {
			return exit.With(exit.Pending, errors.New("changes are pending"))
		}
		return err
	}
	return cmd
}
