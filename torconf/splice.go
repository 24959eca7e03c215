package torconf

import (
	"slices"
	"strings"
)

// splice returns the content of f with all that is ours taken out and with
// block, which may be empty, put in: where the old one was, or else at the end.
func (c *Config) splice(f *file, block []string) string {
	drop := c.ourLines(f)
	place := len(f.lines)
	if len(f.blocks) > 0 {
		place = f.blocks[0].last
	}
	var head, tail strings.Builder
	for i, text := range f.lines {
		switch {
		case drop[i+1]:
		case i < place:
			head.WriteString(text)
		default:
			tail.WriteString(text)
		}
	}
	eol := f.lineEnding()
	before := head.String()
	if len(block) == 0 {
		// The blank line that came with the block goes with it.
		if len(f.blocks) > 0 && tail.Len() == 0 && strings.HasSuffix(before, "\n"+eol) {
			before = strings.TrimSuffix(before, eol)
		}
		return before + tail.String()
	}
	if len(f.blocks) == 0 || isContinued(before) {
		before += separator(before, eol)
	}
	return before + strings.Join(block, eol) + eol + tail.String()
}

// ourLines returns the physical lines of f that a patch replaces.
func (c *Config) ourLines(f *file) map[int]bool {
	ours := map[int]bool{}
	mark := func(s span, value bool) {
		for line := s.first; line <= s.last; line++ {
			ours[line] = value
		}
	}
	for _, block := range f.blocks {
		mark(block, true)
	}
	for _, line := range f.strays {
		ours[line] = true
	}
	for _, s := range slices.Concat(c.defaults, c.torrc) {
		switch {
		case s.file != f || !s.ours:
		case s.outlivesBlock():
			mark(span{s.first, s.last}, false)
		case !f.inBlock(s.first):
			mark(span{s.first, s.last}, true)
		}
	}
	return ours
}

// outlivesBlock reports a global option that looks like a service's, and so is
// easily put in the block by hand. Tor exits if a reload changes some of them.
func (s *statement) outlivesBlock() bool {
	switch s.option.name {
	case "HiddenServiceSingleHopMode", "HiddenServiceNonAnonymousMode", "HiddenServiceStatistics":
		return true
	}
	return false
}

// lineEnding returns the ending of the block's first line, or else of the file's.
func (f *file) lineEnding() string {
	model := 0
	if len(f.blocks) > 0 {
		model = f.blocks[0].first - 1
	}
	if len(f.lines) > 0 && strings.HasSuffix(f.lines[model], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// isContinued reports whether the last value in text would swallow a next line.
func isContinued(text string) bool {
	return len(lex(text+"Next 1")) == len(lex(text))
}

// separator ends the last line of text and adds a blank one, which ends any continuation.
func separator(text, eol string) string {
	switch {
	case text == "":
		return ""
	case strings.HasSuffix(text, "\n"):
		return eol
	case strings.HasSuffix(strings.TrimRight(text, "\r"), `\`):
		// Without the space, the last byte of a value would become a continuation.
		return " " + eol + eol
	}
	return eol + eol
}
