package main

import "github.com/spf13/cobra"

// hostCommands returns the commands that manage a Tor on this host.
func hostCommands(out *output) []*cobra.Command {
	return []*cobra.Command{
		checkCommand(out),
		planCommand(out),
		applyCommand(out),
		runCommand(out),
		statusCommand(out),
		retireCommand(out),
		clientCommand(out),
		backupCommand(out),
		restoreCommand(out),
	}
}
