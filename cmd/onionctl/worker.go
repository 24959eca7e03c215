package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/search"
)

func workerCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker [flags]",
		Short: "Search for another machine, without seeing a secret",
		Long: "Read a job of public points and prefixes on standard input, and write what is found on standard\n" +
			"output. A live job, from --worker, ends with its input; a ticket is searched until it has a result.",
		Example: "  onionctl search --worker 'ssh gpu1 onionctl worker' blog\n  onionctl worker < job.json > result.json",
		Args:    noArguments,
	}
	options := addEngineFlags(cmd, out)
	cmd.Flags().Lookup("engine").Usage = "auto, cpu, or cuda (never falls back)"
	addTimeoutFlag(cmd, options)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return exit.With(exit.Usage, errors.New("a worker does not read a terminal: give it a ticket, as in "+
				"'onionctl worker < job.json', or leave -t or --pty out of the command that starts it"))
		}
		outliveLogin(out.stdout)
		return search.Serve(cmd.Context(), os.Stdin, out, *options)
	}
	return cmd
}

// outliveLogin lets a ticket go on for as long as its result has somewhere to go. A live job needs
// no signal to stop: its input ends.
func outliveLogin(stdout *os.File) {
	if !term.IsTerminal(int(stdout.Fd())) {
		signal.Ignore(syscall.SIGHUP)
	}
	if info, err := stdout.Stat(); err == nil && info.Mode().IsRegular() {
		surviveClosedPipes() // standard error may be one
	}
}
