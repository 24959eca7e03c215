package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/onionctl/onionctl/internal/console"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/search"
)

// output sends results to stdout, as text or as one JSON object, and all else to stderr.
type output struct {
	stdout  *os.File
	console *console.Console
	log     *slog.Logger
	json    bool
	object  any
	failed  error // of a write to stdout
}

func newOutput(stdout, stderr *os.File) *output {
	c := console.New(stderr)
	return &output{stdout: stdout, console: c, log: slog.New(c)}
}

// result records a struct for --json; without that flag it prints the text at once.
// A command may call it before it returns an error, and the JSON then holds both.
func (o *output) result(object any, text func(w io.Writer)) {
	if o.object = object; !o.json {
		o.console.Above(func() { text(o) })
	}
}

// Write keeps the first error for finish, so that the text functions need not check.
func (o *output) Write(p []byte) (int, error) {
	n, err := o.stdout.Write(p)
	if o.failed == nil {
		o.failed = err
	}
	return n, err
}

// finish reports the error, prints the JSON object, and returns the exit status.
func (o *output) finish(err error) exit.Code {
	o.console.EndStatus()
	if err != nil {
		o.log.Error(err.Error())
	}
	if o.json && (o.object != nil || err != nil) {
		if err := o.printJSON(err); err != nil {
			o.failed = err
		}
	}
	if o.failed != nil && err == nil {
		o.log.Error(fmt.Sprintf("printing the result: %v", o.failed))
		return exit.Failed
	}
	return exit.CodeOf(err)
}

func (o *output) printJSON(failure error) error {
	object := o.object
	if failure != nil {
		fields := map[string]any{}
		if object != nil {
			encoded, err := json.Marshal(object)
			if err != nil {
				return err
			}
			if err := json.Unmarshal(encoded, &fields); err != nil {
				return err
			}
		}
		fields["error"], fields["exit_code"] = failure.Error(), exit.CodeOf(failure)
		object = fields
	}
	encoder := json.NewEncoder(o)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}

// wantsJSON looks for the flag in a command line that could not be parsed.
func wantsJSON(args []string) bool {
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// progress shows where a search stands.
func (o *output) progress(p search.Progress) {
	if p.Done {
		o.console.EndStatus()
		o.log.Info(p.String())
		return
	}
	o.console.Status(p.String())
}
