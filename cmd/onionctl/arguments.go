package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// noArguments stands in for cobra.NoArgs, which takes a stray file name for a subcommand.
func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.Flag("config") != nil:
		return fmt.Errorf("%s takes no argument, but got %q; to name a configuration, use -c", cmd.Name(), args[0])
	}
	return fmt.Errorf("%s takes no argument, but got %q", cmd.Name(), args[0])
}

// needs wraps one of cobra's checks, whose errors only count, with what the arguments should be.
func needs(what string, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("name %s\nusage: %s", what, cmd.UseLine())
		}
		return nil
	}
}
