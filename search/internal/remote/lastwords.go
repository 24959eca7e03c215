package remote

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	keptBytes = 1024
	keptLines = 3
)

// lastWords keeps the end of a worker's standard error and of its banner, to explain its failure.
type lastWords struct {
	flooded chan struct{} // closed once standard error has passed its allowance
	budget  allowance

	mutex sync.Mutex
	tail  []byte
}

func newLastWords() *lastWords {
	return &lastWords{flooded: make(chan struct{}), budget: newAllowance()}
}

// Write takes standard error, from one goroutine that stops at the first error.
func (w *lastWords) Write(p []byte) (int, error) {
	if !w.budget.spend(len(p)) {
		close(w.flooded)
		return 0, errors.New("too much output")
	}
	w.note(p)
	return len(p), nil
}

func (w *lastWords) note(p []byte) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tail = append(w.tail, p[max(0, len(p)-keptBytes):]...)
	w.tail = slices.Delete(w.tail, 0, max(0, len(w.tail)-keptBytes))
}

func (w *lastWords) forget() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tail = nil
}

// String returns the last few lines as one.
func (w *lastWords) String() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := strings.FieldsFunc(string(w.tail), func(r rune) bool { return r == '\n' || r == '\r' })
	return printable(strings.Join(lines[max(0, len(lines)-keptLines):], " / "))
}

// printable keeps a worker's text from steering the terminal or forging a line of the log.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
