//go:build linux

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	must(t, err)
	root := rootCommand(newOutput(os.Stdout, os.Stderr))
	root.InitDefaultCompletionCmd()
	flags := map[string]bool{}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "onionctl ")
		if cmd != root && cmd.Parent().Name() != "completion" && !strings.Contains(string(page), "\n| `"+name) {
			t.Errorf("the manual lacks the command %s", name)
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags[flag.Name] = true })
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)

	named := map[string]bool{}
	for _, match := range regexp.MustCompile(`--([a-z][a-z-]*)`).FindAllStringSubmatch(string(page), -1) {
		if named[match[1]] = true; !flags[match[1]] {
			t.Errorf("the manual has --%s, which no command has", match[1])
		}
	}
	for flag := range flags {
		if !named[flag] {
			t.Errorf("the manual lacks --%s", flag)
		}
	}
}
