//go:build linux

package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/provision/config"
)

const defaultConfigPath = "/etc/onionctl/onionctl.yaml"

// The flags that override the file, by what they bear on. A command offers only those that it heeds.
var (
	vaultFlags    = []string{"state-dir", "instance"}
	levelFlags    = []string{"validate", "validate-timeout"}
	hardwareFlags = []string{"engine", "threads", "devices", "gpu-memory", "worker"}
)

// addConfigFlags adds -c and the flags that override the file's settings, all unless some are named.
// The function that it returns reads the configuration once the flags are parsed; its errors carry exit.Usage.
func addConfigFlags(cmd *cobra.Command, only ...string) (load func() (*config.Config, error)) {
	path := cmd.Flags().StringP("config", "c", cmp.Or(os.Getenv("ONIONCTL_CONFIG"), defaultConfigPath), "read this configuration `FILE`")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml") // fails only for a missing flag
	configfile.AddFlags(cmd.Flags(), only...)
	return func() (*config.Config, error) { return configfile.Load(*path, cmd.Flags()) }
}

// addVaultFlags is addConfigFlags for a command that needs the vault alone. With --state-dir and
// no -c it reads no file, since a new host may have none and a broken one must not stop a backup.
func addVaultFlags(cmd *cobra.Command) (load func() (*config.Config, error)) {
	loadFile := addConfigFlags(cmd, vaultFlags...)
	return func() (*config.Config, error) {
		stateDir := cmd.Flag("state-dir").Value.String()
		if stateDir == "" || cmd.Flag("config").Changed {
			return loadFile()
		}
		stateDir, err := filepath.Abs(stateDir)
		return &config.Config{StateDir: stateDir}, err
	}
}
