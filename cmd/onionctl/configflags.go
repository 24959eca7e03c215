//go:build linux

package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/provision/config"
)

const defaultConfigPath = "/etc/onionctl/onionctl.yaml"

// addConfigFlags adds -c and the flags that override the file's settings. The function that it
// returns reads the configuration once the flags are parsed; its errors carry exit.Usage.
func addConfigFlags(cmd *cobra.Command) (load func() (*config.Config, error)) {
	path := cmd.Flags().StringP("config", "c", cmp.Or(os.Getenv("ONIONCTL_CONFIG"), defaultConfigPath), "read this configuration `FILE`")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml") // fails only for a missing flag
	configfile.AddFlags(cmd.Flags())
	return func() (*config.Config, error) { return configfile.Load(*path, cmd.Flags()) }
}
