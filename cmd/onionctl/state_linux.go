package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/internal/exit"
)

// addStateDirFlags adds the flags that lead to state_dir, and returns the function that finds it.
// A machine that only issues tickets need not have a configuration.
func addStateDirFlags(cmd *cobra.Command) func() (string, error) {
	load := addVaultFlags(cmd)
	return func() (string, error) {
		cfg, err := load()
		if errors.Is(err, configfile.ErrMissing) && cmd.Flag("config").Value.String() == defaultConfigPath {
			cfg, err = configfile.Defaults(cmd.Flags())
		}
		if err != nil {
			return "", fmt.Errorf("%w\nwith --state-dir and no -c, no configuration is read", err)
		}
		return cfg.StateDir, nil
	}
}

// addServiceKeyFlags adds the flags that lead to the vault, and returns the function that finds
// a service's key folder in it.
func addServiceKeyFlags(cmd *cobra.Command) func(name string) (string, error) {
	load := addVaultFlags(cmd)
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
