package host

import (
	"path/filepath"
	"strings"
)

// Command is how Tor is started.
type Command struct {
	Binary   string
	Torrc    string
	Defaults string
	Options  []string // names and values, which override torrc
}

// parseCommand reads a unit's ExecStart. It returns false if that is not Tor itself.
func parseCommand(argv []string) (Command, bool) {
	if len(argv) == 0 || filepath.Base(argv[0]) != "tor" {
		return Command{}, false
	}
	command := Command{Binary: argv[0]}
	for args := argv[1:]; len(args) > 0; {
		name := args[0]
		if args = args[1:]; len(args) == 0 || takesNoValue(name) {
			continue
		}
		switch name {
		case "-f", "--torrc-file":
			command.Torrc = args[0]
		case "--defaults-torrc":
			command.Defaults = args[0]
		default:
			command.Options = append(command.Options, name, args[0])
		}
		args = args[1:]
	}
	return command, true
}

func takesNoValue(name string) bool {
	switch name {
	case "--quiet", "--hush", "--ignore-missing-torrc", "--allow-missing-torrc":
		return true
	}
	return strings.HasPrefix(name, "/")
}

// option returns the value that the command line gives an option, or "".
func (c Command) option(name string) (value string) {
	for i := 0; i < len(c.Options); i += 2 {
		if strings.EqualFold(strings.TrimLeft(c.Options[i], "-+"), name) {
			value = c.Options[i+1]
		}
	}
	return value
}

// Overrides reports whether the command line sets an option, so that torrc has no say in it.
func (c Command) Overrides(name string) bool { return c.option(name) != "" }
