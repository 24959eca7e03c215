package main

import "github.com/spf13/cobra"

// hostCommands returns the commands that manage a Tor on this host.
func hostCommands(*output) []*cobra.Command {
	return []*cobra.Command{}
}
