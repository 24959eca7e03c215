package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
)

// addStateDirFlags defaults to the local profile: the roaming one is copied to other machines.
func addStateDirFlags(cmd *cobra.Command) func() (string, error) {
	dir := cmd.Flags().String("state-dir", os.Getenv("ONIONCTL_STATE_DIR"), "keep tickets in this `DIR`")
	return func() (string, error) {
		if *dir != "" {
			return *dir, nil
		}
		local := os.Getenv("LOCALAPPDATA")
		if local == "" {
			return "", exit.With(exit.Usage, errors.New("LOCALAPPDATA is not set; give --state-dir"))
		}
		return filepath.Join(local, "onionctl"), nil
	}
}

func addServiceKeyFlags(*cobra.Command) func(name string) (string, error) {
	return func(string) (string, error) {
		return "", exit.With(exit.Usage, errors.New("on Windows onionctl manages no services; give --key DIR"))
	}
}
