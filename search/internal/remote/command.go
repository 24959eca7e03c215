package remote

import (
	"errors"
	"fmt"

	"github.com/kballard/go-shellquote"
)

// command starts one worker.
type command struct {
	name  string // for messages; it has a number, since one command may be given many times
	words []string
}

// CheckCommands reports each command that cannot be split into words.
func CheckCommands(texts []string) error {
	_, err := parseCommands(texts)
	return err
}

func parseCommands(texts []string) ([]command, error) {
	commands := make([]command, len(texts))
	var faults []error
	for i, text := range texts {
		words, err := shellquote.Split(text)
		commands[i] = command{fmt.Sprintf("worker %d (%s)", i+1, printable(text)), words}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s cannot be split into words: %w", commands[i].name, err))
		} else if len(words) == 0 {
			faults = append(faults, fmt.Errorf("the command of worker %d is empty; give one such as 'ssh gpu1 onionctl worker'", i+1))
		}
	}
	return commands, errors.Join(faults...)
}
