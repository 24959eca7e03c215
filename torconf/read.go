package torconf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxIncludeDepth = 30 // Tor's own limit
	// maxReads stops includes that multiply at each level.
	maxReads = 100_000
)

// file is one file of the configuration.
type file struct {
	path    string // as first reached
	content string
	lines   []string // with their line endings
	entries []entry
	markers
}

func parseFile(path, content string) *file {
	lines := slices.Collect(strings.Lines(content))
	return &file{path, content, lines, lex(content), findMarkers(lines)}
}

func (f *file) at(line int) Position { return Position{f.path, line} }

// checkBytes refuses the bytes that make Tor see another file than an editor shows.
func (f *file) checkBytes() error {
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		if strings.HasPrefix(f.content, mark) {
			return f.at(1).errorf("the file starts with a byte order mark, which Tor refuses; save it as UTF-8 without one")
		}
	}
	for i, text := range f.lines {
		if strings.Contains(text, "\x00") {
			return f.at(i + 1).errorf("a NUL byte makes Tor ignore the rest of the file; remove it")
		}
	}
	return nil
}

// statement is an entry in its place among all files.
type statement struct {
	entry
	option knownOption
	file   *file
	ours   bool
}

func (s *statement) pos() Position { return s.file.at(s.first) }

func (s *statement) fault() error {
	switch {
	case s.err != nil:
		return &Error{s.pos(), s.err}
	case s.key == includeDirective:
		return nil
	case !isWord(s.key):
		// The key is not shown: after "Key=" it holds the value, which may be a password.
		return s.pos().errorf(`Tor knows no such option; write a name, a space and a value, and "%%include" in lower case`)
	case s.option.name == serviceList && s.value != "":
		return s.pos().errorf("%s cannot be set; name one option a line", serviceList)
	}
	return nil
}

// reader follows includes. Faults inside our block are noted; others end the reading.
type reader struct {
	src      Source
	files    []*file
	byPath   map[string]*file // by resolved path
	includes []*statement
	damage   []error
	reads    int
}

var errTooDeep = errors.New("includes are nested too deeply; look for a file that includes itself")

func (r *reader) read(path string, depth int) ([]*statement, error) {
	if r.reads++; depth > maxIncludeDepth || r.reads > maxReads {
		return nil, errTooDeep
	}
	f, err := r.open(path)
	if err != nil {
		return nil, err
	}
	var statements []*statement
	for _, e := range f.entries {
		s := &statement{e, lookup(e.key), f, f.inBlock(e.first)}
		found, err := r.expand(s, depth)
		if err != nil && !s.ours {
			return nil, err
		}
		if err != nil {
			r.damage = append(r.damage, err)
		}
		statements = append(statements, found...)
	}
	return statements, nil
}

// expand returns s, or what it includes.
func (r *reader) expand(s *statement, depth int) ([]*statement, error) {
	if err := s.fault(); err != nil {
		return nil, err
	}
	if s.key != includeDirective {
		return []*statement{s}, nil
	}
	r.includes = append(r.includes, s)
	blame := func(err error) error {
		if _, placed := errors.AsType[*Error](err); placed {
			return err
		}
		return s.pos().errorf("cannot include %q: %w", s.value, err)
	}
	paths, err := includedFiles(r.src, s.value)
	if err != nil {
		return nil, blame(err)
	}
	var statements []*statement
	for _, path := range paths {
		found, err := r.read(path, depth+1)
		if err != nil {
			return nil, blame(err)
		}
		statements = append(statements, found...)
	}
	return statements, nil
}

func (r *reader) open(path string) (*file, error) {
	resolved := r.src.FS.Resolve(path)
	if f := r.byPath[resolved]; f != nil {
		return f, nil
	}
	f, err := readFile(r.src.FS, path)
	if err != nil {
		return nil, err
	}
	r.byPath[resolved], r.files = f, append(r.files, f)
	return f, nil
}

func readFile(fsys FS, path string) (*file, error) {
	// Opening a pipe would wait for ever.
	if kind, err := fsys.Type(path); err == nil && !kind.IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := fsys.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := parseFile(path, string(content))
	return f, f.checkBytes()
}
