package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/search"
)

func ticketCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ticket [flags] PREFIX...",
		Short: "Write a search job for a machine that this host cannot reach",
		Long: "Keep a new secret in the state folder, and print a job that holds none. Any number of machines\n" +
			"can search it with 'onionctl worker'; 'onionctl redeem' then turns a result into one key.",
		Example: "  onionctl ticket blog > job.json\n  onionctl worker < job.json > result.json\n  onionctl redeem result.json -o keys",
	}
	stateDir := addStateDirFlag(cmd)
	file := cmd.Flags().StringP("file", "f", "", "read more prefixes from this `FILE`, one a line; - is standard input")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		patterns, err := withPatternFile(cmd.Context(), args, *file)
		if err != nil {
			return err
		}
		dir, err := stateDir()
		if err != nil {
			return err
		}
		job, err := search.IssueTicket(dir, patterns)
		if err != nil {
			return err
		}
		out.log.Info("the ticket's secret is in " + dir + ", and no backup holds it")
		out.result(json.RawMessage(job), func(w io.Writer) { _, _ = w.Write(job) }) // finish reports a failure
		return nil
	}
	return cmd
}

// addStateDirFlag adds --state-dir. The function that it returns gives the folder once the flags are parsed.
func addStateDirFlag(cmd *cobra.Command) func() (string, error) {
	dir := cmd.Flags().String("state-dir", "", "tickets are kept in this `DIR` (default: the default state_dir)")
	return func() (string, error) {
		if *dir != "" {
			return *dir, nil
		}
		fallback, err := defaultStateDir()
		return fallback, exit.With(exit.Usage, err)
	}
}
