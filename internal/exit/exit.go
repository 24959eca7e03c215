// Package exit lets an error carry the exit status that it should end the program with.
package exit

import "errors"

// Code is an exit status. The values are part of the command's interface.
type Code int

// The exit statuses.
const (
	OK       Code = 0
	Failed   Code = 1
	Usage    Code = 2  // bad usage or configuration; nothing was touched
	Pending  Code = 3  // changes are pending, or a service is below its wanted level
	TryAgain Code = 75 // time ran out or the lock is held
)

type codedError struct {
	error
	code Code
}

func (e codedError) Unwrap() error { return e.error }

// With marks err with a status. It returns nil for nil.
func With(code Code, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// CodeOf returns the outermost status in err, or Failed if it carries none.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	return Failed
}
