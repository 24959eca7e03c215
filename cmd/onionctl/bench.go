package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/search"
)

// Five characters give enough hits to check the rate by, and too few to slow it.
const benchPrefix = "bench"

func benchCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [flags] [PREFIX...]",
		Short: "Measure the search rate, and check it against the number of hits",
		Long: "Search for a while without keeping any key, and print the rate. Every hit is derived again\n" +
			"on the host; their number should be close to the expected one.",
	}
	options := addEngineFlags(cmd, out)
	addWorkerFlags(cmd, options)
	duration := cmd.Flags().Duration("duration", 10*time.Second, "how long to search")
	readPatterns := addPatternFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		patterns, err := readPatterns(args)
		if err != nil {
			return err
		}
		if len(patterns) == 0 {
			patterns = []string{benchPrefix}
		}
		if *duration <= 0 {
			return exit.With(exit.Usage, errors.New("--duration must be above zero"))
		}
		m, err := search.Bench(cmd.Context(), patterns, *duration, *options)
		if err != nil {
			return err
		}
		out.result(m, func(w io.Writer) {
			fmt.Fprintf(w, "%s over %.1f s\n", search.FormatRate(m.KeysPerSecond), m.Seconds)
			fmt.Fprintf(w, "%d hits verified, %.0f ± %.0f expected\n", m.Hits, m.ExpectedHits, math.Sqrt(m.ExpectedHits))
		})
		return nil
	}
	return cmd
}
