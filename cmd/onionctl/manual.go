//go:build manual

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Built with the tag "manual", the program only prints the middle of its man page, as Markdown.
func init() {
	root := rootCommand(newOutput(os.Stdout, os.Stderr))
	root.InitDefaultCompletionCmd()
	fmt.Print("# OPTIONS\n\n")
	describeFlags(os.Stdout, root)
	fmt.Print("# COMMANDS\n\n")
	describeCommands(os.Stdout, root)
	os.Exit(0)
}

var escapeMarkdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "`", "\\`", "#", `\#`).Replace

func describeCommands(w io.Writer, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(w, "### %s\n\n%s.\n\n", escapeMarkdown(cmd.UseLine()), escapeMarkdown(cmd.Short))
		if cmd.Name() == "completion" {
			continue // cobra's pages on each shell; the packages install the scripts
		}
		fmt.Fprintf(w, "%s\n\n", escapeMarkdown(cmd.Long))
		describeFlags(w, cmd)
		if cmd.Example != "" {
			fmt.Fprintf(w, "For example:\n\n```\n%s\n```\n\n", cmd.Example)
		}
		describeCommands(w, cmd)
	}
}

func describeFlags(w io.Writer, cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		if flag.Shorthand != "" {
			fmt.Fprintf(w, "**-%s**, ", flag.Shorthand)
		}
		fmt.Fprintf(w, "**--%s**", flag.Name)
		value, usage := pflag.UnquoteUsage(flag)
		if value != "" {
			fmt.Fprintf(w, " *%s*", value)
		}
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default: " + flag.DefValue + ")"
		}
		fmt.Fprintf(w, "\n: %s\n\n", escapeMarkdown(usage))
	})
}
