package torconf

import "fmt"

// Position is a line of a file, counted from 1. Line is 0 for a whole file.
type Position struct {
	File string
	Line int
}

// String returns "file:line".
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a fault at one place in Tor's configuration.
type Error struct {
	Pos Position
	Err error
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

func (p Position) errorf(format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}

func (p Position) warningf(format string, args ...any) string {
	return p.String() + ": " + fmt.Sprintf(format, args...)
}
