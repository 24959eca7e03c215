package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/pattern"
)

// addPatternFlag adds -f. The function that it returns gives the patterns of the arguments and of that file.
func addPatternFlag(cmd *cobra.Command) func(args []string) ([]string, error) {
	path := cmd.Flags().StringP("file", "f", "", "read prefixes from this `FILE`, one a line; - is standard input")
	return func(args []string) ([]string, error) {
		if *path == "" {
			return args, nil
		}
		file, err := openInput(cmd.Context(), *path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		listed, err := pattern.ReadList(file, *path)
		return append(args, listed...), exit.With(exit.Usage, err)
	}
}

func needsPrefix(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !cmd.Flags().Changed("file") {
		return errors.New("no prefix was given; name one, or a file of them with -f")
	}
	return nil
}
