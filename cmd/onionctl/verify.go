package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/keydir"
)

func verifyCommand(out *output) *cobra.Command {
	return &cobra.Command{
		Use:     "verify DIR...",
		Short:   "Check key folders: the pair, the address, the clamping and the modes",
		Example: "  onionctl verify keys/*.onion",
		Args:    needs("at least one key folder", cobra.MinimumNArgs(1)),
		RunE: func(_ *cobra.Command, dirs []string) error {
			var result struct {
				Keys []keydir.Report `json:"keys"`
			}
			bad := 0
			for _, dir := range dirs {
				report := keydir.Verify(dir)
				if result.Keys = append(result.Keys, report); !report.OK {
					bad++
				}
			}
			out.result(result, func(w io.Writer) {
				for _, report := range result.Keys {
					if report.OK {
						fmt.Fprintf(w, "%s: ok, %s\n", report.Dir, report.Address)
					}
					for _, problem := range report.Problems {
						fmt.Fprintf(w, "%s: %s\n", report.Dir, problem)
					}
				}
			})
			if bad > 0 {
				return fmt.Errorf("%d of %d key folders failed the check", bad, len(dirs))
			}
			return nil
		},
	}
}
