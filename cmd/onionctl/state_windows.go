package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/exit"
)

// defaultStateDir is in the local profile: the roaming one is copied to other machines.
func defaultStateDir() (string, error) {
	local := os.Getenv("LOCALAPPDATA")
	if local == "" {
		return "", errors.New("LOCALAPPDATA is not set; give --state-dir")
	}
	return filepath.Join(local, "onionctl"), nil
}

func addServiceKeyFlags(*cobra.Command) func(name string) (string, error) {
	return func(string) (string, error) {
		return "", exit.With(exit.Usage, errors.New("on Windows onionctl manages no services; give --key DIR"))
	}
}
