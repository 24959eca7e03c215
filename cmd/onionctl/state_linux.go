package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/internal/exit"
)

// defaultStateDir reads no configuration, since a machine that issues tickets need not have one.
func defaultStateDir() (string, error) {
	if dir := os.Getenv("ONIONCTL_STATE_DIR"); dir != "" {
		return dir, nil
	}
	dir, err := configfile.DefaultStateDir()
	if err != nil {
		return "", errors.New("the state folder has no default, because HOME is not set to a usable path; give --state-dir")
	}
	return dir, nil
}

// addServiceKeyFlags adds the flags that lead to the vault, and returns the function that finds
// a service's key folder in it.
func addServiceKeyFlags(cmd *cobra.Command) func(name string) (string, error) {
	load := addConfigFlags(cmd)
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "config" && f.Name != "state-dir" })
	return func(name string) (string, error) {
		if err := configfile.CheckName(name); err != nil {
			return "", exit.With(exit.Usage, fmt.Errorf("%w; for a key folder, give --key DIR", err))
		}
		cfg, err := load()
		if err != nil {
			return "", err
		}
		dir := filepath.Join(cfg.StateDir, "keys", name)
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s holds no key for a service %q; check the name, or run 'onionctl apply' first", filepath.Dir(dir), name)
		}
		return dir, nil
	}
}
