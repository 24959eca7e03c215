package torconf

import (
	"errors"
	"strings"
)

const (
	whitespace   = " \t\n\v\f\r"
	continuation = "\\\n"
)

// entry is one logical line: a key and its value.
type entry struct {
	prefix      byte // '+', '/' or 0
	key, value  string
	first, last int // physical lines, from 1
	err         error
}

// lex splits a file into entries. It goes on after a faulty one, since a fault
// inside our block must not hide the rest of the file.
func lex(content string) []entry {
	// Tor drops every carriage return as it reads a file, wherever it stands.
	rest := strings.ReplaceAll(content, "\r", "")
	var entries []entry
	for line := 1; ; {
		start := skipBlanks(rest)
		if start == "" {
			return entries
		}
		line += strings.Count(rest[:len(rest)-len(start)], "\n")
		var e entry
		e, rest = lexEntry(start)
		text := start[:len(start)-len(rest)]
		e.first, e.last = line, line+strings.Count(strings.TrimRight(text, whitespace), "\n")
		line += strings.Count(text, "\n")
		entries = append(entries, e)
	}
}

// skipBlanks skips whitespace and comments.
func skipBlanks(text string) string {
	for {
		text = strings.TrimLeft(text, whitespace)
		if !strings.HasPrefix(text, "#") {
			return text
		}
		text = nextLine(text)
	}
}

func nextLine(text string) string {
	_, rest, _ := strings.Cut(text, "\n")
	return rest
}

func lexEntry(text string) (e entry, rest string) {
	end := 0
	for end < len(text) && strings.IndexByte(whitespace+"#", text[end]) < 0 && !strings.HasPrefix(text[end:], continuation) {
		end++
	}
	e.key, rest = text[:end], strings.TrimLeft(text[end:], " \t")
	if strings.HasPrefix(rest, `"`) {
		e.value, e.err = lexQuoted(rest)
		rest = nextLine(rest)
	} else {
		e.value, rest = lexBare(rest)
	}
	if strings.HasPrefix(e.key, "+") || strings.HasPrefix(e.key, "/") {
		e.prefix, e.key = e.key[0], e.key[1:]
	}
	if e.prefix == '/' {
		e.value = ""
	}
	return e, rest
}

func lexQuoted(text string) (string, error) {
	value, rest, err := unquote(text)
	if rest = strings.TrimLeft(rest, " \t"); rest != "" && rest[0] != '#' && rest[0] != '\n' {
		return "", errors.New("text follows a quoted value; move it inside the quotes")
	}
	return value, err
}

// lexBare reads an unquoted value. Once a value has been continued, a comment
// no longer ends it, and takes its own line break along.
func lexBare(text string) (value, rest string) {
	continued := false
	for rest = text; rest != "" && rest[0] != '\n' && (rest[0] != '#' || continued); {
		after, skipped := skipJoint(rest)
		if skipped {
			rest, continued = after, true
		} else {
			rest = rest[1:]
		}
	}
	// Tor trims before it joins, so a backslash before a blank line stays in the value.
	raw := strings.TrimRight(text[:len(text)-len(rest)], whitespace)
	if !continued {
		return raw, rest
	}
	var joined []byte
	for raw != "" {
		if after, skipped := skipJoint(raw); skipped {
			raw = after
		} else {
			joined, raw = append(joined, raw[0]), raw[1:]
		}
	}
	return string(joined), rest
}

// skipJoint skips a continuation or a comment at the start of text.
func skipJoint(text string) (rest string, skipped bool) {
	if text[0] == '#' {
		return nextLine(text), true
	}
	return strings.CutPrefix(text, continuation)
}
