//go:build linux

package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/configfile"
)

func checkCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags]",
		Short: "Check the configuration, without looking at Tor",
		Long: "Read the configuration and list every error in it. With --json, print it as it is understood,\n" +
			"with the environment and the flags laid over it.",
		Args: noArguments,
	}
	load := addConfigFlags(cmd)
	configfile.AddDraftFlag(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		out.result(configfile.Describe(cfg), func(w io.Writer) {
			plural := "s"
			if len(cfg.Services) == 1 {
				plural = ""
			}
			fmt.Fprintf(w, "%s: ok, %d service%s\n", cfg.Path, len(cfg.Services), plural)
		})
		return nil
	}
	return cmd
}
