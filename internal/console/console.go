// Package console writes log lines and one line of status to stderr: live on a terminal,
// with priorities in the journal, and plain elsewhere.
package console

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	statusInterval = time.Minute // where the line cannot be redrawn
	eraseLine      = "\r\x1b[K"
)

// Console is a slog.Handler for messages that are whole sentences; it prints no attributes.
type Console struct {
	file     *os.File
	terminal bool
	colour   bool
	journal  bool

	mutex      sync.Mutex
	status     string // on the terminal now
	lastStatus time.Time
}

// New returns a console that writes to file.
func New(file *os.File) *Console {
	return &Console{file: file, terminal: isTerminal(file), colour: Colourful(file), journal: isJournal(file)}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

// Colourful reports whether text for this file may be coloured: on a terminal, without NO_COLOR.
func Colourful(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

// Width returns the columns of a terminal, or 0 for any other file.
func Width(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// Enabled hides debugging messages.
func (c *Console) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

// WithAttrs drops the attributes.
func (c *Console) WithAttrs([]slog.Attr) slog.Handler { return c }

// WithGroup drops the group.
func (c *Console) WithGroup(string) slog.Handler { return c }

// Handle prints a message above the status line.
func (c *Console) Handle(_ context.Context, record slog.Record) (err error) {
	c.Above(func() { _, err = c.file.WriteString(c.format(record.Level, record.Message)) })
	return err
}

func (c *Console) format(level slog.Level, message string) string {
	label, colour, priority := "", "", "<6>"
	switch {
	case level >= slog.LevelError:
		label, colour, priority = "error: ", "31", "<3>"
	case level >= slog.LevelWarn:
		label, colour, priority = "warning: ", "33", "<4>"
	}
	switch {
	case c.journal:
		return priority + label + strings.ReplaceAll(message, "\n", "\n"+priority) + "\n"
	case c.colour && label != "":
		return fmt.Sprintf("\x1b[1;%sm%s\x1b[0m%s\n", colour, label, message)
	}
	return label + message + "\n"
}

// Above runs write with the status line out of its way.
func (c *Console) Above(write func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.status != "" {
		c.write(eraseLine)
	}
	write()
	c.write(c.status)
}

// Status shows a line that the next one replaces. Where that cannot be done, it prints one now and then.
func (c *Console) Status(line string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.terminal {
		// A line that wraps could not be erased.
		if width := Width(c.file); 0 < width && width <= len(line) {
			line = line[:width-1]
		}
		c.status = line
		c.write(eraseLine + line)
	} else if time.Since(c.lastStatus) >= statusInterval {
		c.lastStatus = time.Now()
		c.write(c.format(slog.LevelInfo, line))
	}
}

// EndStatus removes the status line.
func (c *Console) EndStatus() { c.Above(func() { c.status, c.lastStatus = "", time.Time{} }) }

// write has nowhere to report a failure of stderr.
func (c *Console) write(text string) {
	if text != "" {
		_, _ = c.file.WriteString(text)
	}
}
