package torconf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// UnixSocket returns Tor's spelling of a socket, for use as the target of a
// port or as the value of a listener such as SocksPort.
func UnixSocket(path string) string {
	if strings.ContainsAny(path, ` "#\`) {
		return "unix:" + quote(path)
	}
	return "unix:" + path
}

// SocketPath returns the socket that the value of a listener names, without
// the flags that follow it, or "" if it names none.
func SocketPath(value string) string {
	value, marked := strings.CutPrefix(value, "unix:")
	if marked && strings.HasPrefix(value, `"`) {
		path, _, _ := unquote(value) // empty if Tor refuses it
		return path
	}
	if !marked && !strings.HasPrefix(value, "/") {
		return ""
	}
	return value[:strings.IndexAny(value+" ", " \t")]
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote differs from strconv.Quote in never writing \u, which Tor refuses.
func quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// quoteIfNeeded leaves a value bare only where Tor reads it back unchanged.
func quoteIfNeeded(value string) string {
	if strings.ContainsAny(value, `#\`) || strings.HasPrefix(value, `"`) || strings.Trim(value, " ") != value {
		return quote(value)
	}
	return value
}

// checkText refuses what must never reach torrc, even quoted.
func checkText(what, text string) error {
	if text == "" {
		return fmt.Errorf("%s is empty; give it a value", what)
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s %q holds a control character; remove it", what, text)
	}
	return nil
}

var (
	errOpenQuote = errors.New("a quoted value does not end on its line; add the closing quote")
	errBadEscape = errors.New(`a quoted value holds an escape that Tor refuses; write a backslash as \\`)
)

// unquote reads the quoted string at the start of text and returns what follows it.
func unquote(text string) (value, rest string, err error) {
	var out []byte
	for rest = text[1:]; rest != "" && rest[0] != '\n'; {
		char, width := rest[0], 1
		switch char {
		case '"':
			// Tor keeps values as C strings.
			value, _, _ = strings.Cut(string(out), "\x00")
			return value, rest[1:], nil
		case '\\':
			if char, width = unescape(rest); width == 0 {
				return "", "", errBadEscape
			}
		}
		out, rest = append(out, char), rest[width:]
	}
	return "", "", errOpenQuote
}

// unescape decodes the escape at the start of text. Its width is 0 if Tor refuses it.
func unescape(text string) (char byte, width int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`nrt"'\`, text[1]); i >= 0 {
		return "\n\r\t\"'\\"[i], 2
	}
	head := text[1:min(4, len(text))]
	digits, base := head[:len(head)-len(strings.TrimLeft(head, "01234567"))], 8
	width = 1 + len(digits)
	if len(head) == 3 && (head[0] == 'x' || head[0] == 'X') {
		digits, base, width = head[1:], 16, 4
	}
	number, err := strconv.ParseUint(digits, base, 8)
	if err != nil {
		return 0, 0
	}
	return byte(number), width
}
