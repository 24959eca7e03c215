package main

import "github.com/spf13/cobra"

// hostCommands returns nothing: on Windows onionctl searches, but manages no Tor.
func hostCommands(*output) []*cobra.Command { return nil }
