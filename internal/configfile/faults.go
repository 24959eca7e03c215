package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/redact"
)

const maxShownFaults = 200

type fault struct {
	line int
	text string
}

// faults gathers what is wrong, so that one run reports all of it.
type faults struct {
	file    string
	outside map[*yaml.Node]string // the flag or variable behind a node that is not from the file
	list    []fault
	seen    map[fault]bool // an anchor's fault comes up at each of its aliases
}

// fail records a fault of a node. Text from the file must go through quote.
func (f *faults) fail(node *yaml.Node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if source, ok := f.outside[node]; ok {
		f.add(fault{text: source + ": " + message})
		return
	}
	f.at(node.Line, message)
}

// at records a fault of a line, or of the whole file for line 0.
func (f *faults) at(line int, message string) {
	place := f.file
	if line > 0 {
		place = fmt.Sprintf("%s:%d", f.file, line)
	}
	f.add(fault{line, place + ": " + message})
}

func (f *faults) add(found fault) {
	if !f.seen[found] {
		f.seen[found] = true
		f.list = append(f.list, found)
	}
}

func (f *faults) err() error {
	slices.SortStableFunc(f.list, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, found := range f.list[:min(len(f.list), maxShownFaults)] {
		all = append(all, errors.New(found.text))
	}
	if more := len(f.list) - len(all); more > 0 {
		all = append(all, fmt.Errorf("%s: and %d more errors", f.file, more))
	}
	return errors.Join(all...)
}

// quote shows text from the file, short and without anything that could be a key.
func quote(text string) string { return fmt.Sprintf("%.80q", redact.Keys(text)) }
