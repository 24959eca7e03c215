// Command onionctl runs Tor onion services with chosen address prefixes.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/secret"
)

func main() { os.Exit(int(run())) }

func run() exit.Code {
	ctx, stop := untilSignalled()
	defer stop()
	out := newOutput(os.Stdout, os.Stderr)
	if err := secret.ForbidCoreDumps(); err != nil {
		out.log.Warn("a crash could leave secrets in a core dump: " + err.Error())
	}

	root := rootCommand(out)
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra checks these later, when their errors could no longer be told from a command's.
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		err := cmd.ValidateFlagGroups()
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		out.json = wantsJSON(os.Args[1:])
		err = exit.With(exit.Usage, fmt.Errorf("%w\nsee '%s --help'", err, cmd.CommandPath()))
	}
	return out.finish(err)
}

func rootCommand(out *output) *cobra.Command {
	root := &cobra.Command{
		Use:           "onionctl",
		Short:         "Run Tor onion services with chosen address prefixes",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&out.json, "json", false, "print the result as one JSON object, on failure too")
	root.AddCommand(hostCommands(out)...)
	root.AddCommand(
		searchCommand(out),
		benchCommand(out),
		workerCommand(out),
		ticketCommand(out),
		redeemCommand(out),
		proveCommand(out),
		verifyCommand(out),
		versionCommand(out),
	)
	return root
}
