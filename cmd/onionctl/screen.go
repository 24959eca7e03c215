//go:build linux

package main

import "github.com/onionctl/onionctl/internal/console"

const (
	bold  = "1"
	red   = "31"
	green = "32"
)

// screen is what the reader of a text can show. The zero value is a file or a pipe.
type screen struct {
	colourful bool
	width     int // 0 for no limit
}

func (o *output) screen() screen {
	return screen{colourful: console.Colourful(o.stdout), width: console.Width(o.stdout)}
}

func (s screen) paint(colour, text string) string {
	if !s.colourful {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
