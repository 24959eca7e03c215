package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/search"
)

func ticketCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ticket [flags] PREFIX...",
		Short: "Write a search job for a machine that this host cannot reach",
		Long: "Keep a new secret in the state folder, and print a job that holds none. Any number of machines\n" +
			"can search it with 'onionctl worker'; 'onionctl redeem' then turns a result into one key.",
		Example: "  onionctl ticket blog > job.json\n  onionctl worker < job.json > result.json\n  onionctl redeem result.json -o keys",
		Args:    needsPrefix,
	}
	stateDir := addStateDirFlags(cmd)
	readPatterns := addPatternFlag(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		patterns, err := readPatterns(args)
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
