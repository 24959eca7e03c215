package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/search"
)

func searchCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [flags] PREFIX...",
		Short: "Find keys whose addresses start with a prefix",
		Long: "Find keys whose addresses start with any of the prefixes, write each to DIR/ADDRESS.onion/\n" +
			"and print its address. In a prefix, ? is any character and [a-f2] is a class; quote those.",
		Example: "  onionctl search -o keys blog\n  onionctl search -n 10 -f words.txt 'shop[2-7]'",
		Args:    needsPrefix,
	}
	options := addEngineFlags(cmd, out)
	addWorkerFlags(cmd, options)
	count := cmd.Flags().IntP("count", "n", 1, "number of keys to find, in all")
	parent := cmd.Flags().StringP("output", "o", ".", "write the key folders in this `DIR`")
	readPatterns := addPatternFlag(cmd)
	addTimeoutFlag(cmd, options)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		patterns, err := readPatterns(args)
		if err != nil {
			return err
		}
		if err := checkSearch(patterns, *count, *options); err != nil {
			return exit.With(exit.Usage, err)
		}
		if err := keydir.PrepareParent(*parent); err != nil {
			return fmt.Errorf("%w; name another folder with -o", err)
		}
		write := keyWriter(out, *parent)
		goals := []search.Goal{{Patterns: patterns, Count: *count}}
		return search.Find(cmd.Context(), goals, *options, func(_ int, key *onion.SecretKey) error { return write(key) })
	}
	return cmd
}

// checkSearch refuses bad usage before the output folder is made.
func checkSearch(patterns []string, count int, options search.Options) error {
	_, err := pattern.Compile(patterns...)
	if count < 1 {
		err = errors.Join(err, fmt.Errorf("-n must be at least 1, not %d", count))
	}
	return errors.Join(err, options.Check())
}
