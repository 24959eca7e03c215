package pattern

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onionctl/onionctl/internal/redact"
)

const (
	maxFileSize   = 64 << 20
	maxFileErrors = 20
)

// ReadList reads one prefix a line, in UTF-8 or in UTF-16 with a byte order mark. It skips blank
// lines and # comments. Its errors start with name and the line.
func ReadList(r io.Reader, name string) ([]string, error) {
	limited := &io.LimitedReader{R: r, N: maxFileSize + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Split(scanLines)
	var list []string
	var faults []error
	line := 1
	for ; len(faults) < maxFileErrors && lines.Scan(); line++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		if strings.TrimSpace(text) == "" {
			continue
		}
		p, err := Parse(text)
		if err != nil && (strings.ContainsRune(text, 0) || redact.Keys(text) != text) {
			// Parse quotes the line, and this may be a key file that was named by mistake.
			return nil, errors.Join(append(faults, fmt.Errorf("%s:%d: this line is no prefix of up to %d characters from a-z and 2-7; "+
				"name a text file with one prefix a line", name, line, MaxLength))...)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", name, line, err))
			continue
		}
		if list = append(list, p.text); len(list) > MaxPatterns {
			return nil, fmt.Errorf("%s: %w", name, errTooMany)
		}
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileSize>>20)
	case lines.Err() != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, line, lines.Err())
	case len(faults) > 0:
		return nil, errors.Join(faults...)
	case len(list) == 0:
		return nil, fmt.Errorf("%s holds no prefix", name)
	}
	return list, nil
}

// scanLines is bufio.ScanLines for which a lone CR ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && data[end] == '\r' && end+1 < len(data) && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
