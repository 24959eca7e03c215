package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/search"
)

func redeemCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redeem [flags] FILE",
		Short: "Turn the result of a ticket into a key",
		Long: "Read a worker's output from FILE (- is standard input), write the ticket's key to DIR/ADDRESS.onion/\n" +
			"and print its address. A ticket yields one key: the same result gives it again, and another is refused.",
		Example: "  onionctl redeem result.json -o keys\n  cat slurm-*.out | onionctl redeem - -o keys",
		Args:    needs("one file with a worker's output", cobra.ExactArgs(1)),
	}
	stateDir := addStateDirFlags(cmd)
	parent := cmd.Flags().StringP("output", "o", ".", "write the key folder in this `DIR`")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := stateDir()
		if err != nil {
			return err
		}
		file, err := openInput(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if err := search.Redeem(dir, file, keyWriter(out, *parent)); err != nil {
			return fmt.Errorf("redeeming %s: %w", args[0], err)
		}
		return nil
	}
	return cmd
}
