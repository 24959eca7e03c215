//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/provision"
)

func retireCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retire NAME",
		Short: "Set a service's key aside, to get a new address or to settle a conflict",
		Long: "Move a service's key among the vault's retired ones; nothing is deleted. Tor serves the old\n" +
			"address until the next apply has a new key. With --keep, retire only one of two keys that differ.",
		Args: needs("one service", cobra.ExactArgs(1)),
	}
	load := addConfigFlags(cmd, vaultFlags...)
	keep := cmd.Flags().String("keep", "", "settle a conflict in favour of the `KEY` that is in the vault, or installed")
	_ = cmd.RegisterFlagCompletionFunc("keep", // fails only for a missing flag
		cobra.FixedCompletions([]string{string(provision.KeepVault), string(provision.KeepInstalled)}, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		r, err := provision.Retire(cmd.Context(), cfg, args[0], provision.Keep(*keep), provision.Options{Log: out.log})
		if err != nil {
			return err
		}
		out.result(r, func(w io.Writer) {
			fmt.Fprintf(w, "Retired %s to %s.\nThe next apply gives %s %s.\n", cmp.Or(r.Retired, "the damaged key"), r.Dir, r.Name, cmp.Or(r.Kept, "a new address"))
		})
		return nil
	}
	return cmd
}
