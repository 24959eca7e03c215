package torconf

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

// includedFiles returns the files that "%include pattern" reads, in Tor's order.
func includedFiles(src Source, pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("no path is given")
	}
	matches := []string{src.abs(pattern)}
	if hasWildcard(pattern) {
		var err error
		if matches, err = glob(src, pattern); err != nil {
			return nil, err
		}
	}
	var files []string
	for _, match := range matches {
		kind, err := src.FS.Type(match)
		switch {
		case err != nil:
			return nil, err
		case kind.IsRegular():
			files = append(files, match)
		case kind.IsDir():
			inside, err := filesIn(src.FS, match)
			if err != nil {
				return nil, err
			}
			files = append(files, inside...)
		default:
			return nil, fmt.Errorf("%s is neither a file nor a directory", match)
		}
	}
	return files, nil
}

// filesIn lists what Tor reads of a directory: every regular file but dotfiles.
func filesIn(fsys FS, dir string) ([]string, error) {
	names, err := fsys.ReadDir(dir)
	var files []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		file := join(dir, name)
		if kind, err := fsys.Type(file); err == nil && kind.IsRegular() && !strings.HasPrefix(name, ".") {
			files = append(files, file)
		}
	}
	return files, err
}

// join does not clean, since ".." after a symbolic link is not lexical.
func join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// hasWildcard reports whether Tor hands pattern to glob(3). Brackets alone don't make it.
func hasWildcard(pattern string) bool {
	for i := range len(pattern) {
		if (pattern[i] == '*' || pattern[i] == '?') && (i == 0 || pattern[i-1] != '\\') {
			return true
		}
	}
	return false
}

// glob follows glob(3) where it differs from Go's: wildcards skip dotfiles,
// "[!a]" negates, a final slash asks for directories, and whole paths are sorted.
func glob(src Source, pattern string) ([]string, error) {
	matches := []string{"/"}
	if !path.IsAbs(pattern) {
		matches[0] = src.abs(".")
	}
	for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '/' }) {
		var next []string
		for _, dir := range matches {
			names, err := matchIn(src.FS, dir, part)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return nil, err
			}
			for _, name := range names {
				next = append(next, join(dir, name))
			}
		}
		matches = next
	}
	if strings.HasSuffix(pattern, "/") {
		matches = slices.DeleteFunc(matches, func(match string) bool {
			kind, err := src.FS.Type(match)
			return err != nil || !kind.IsDir()
		})
	}
	slices.Sort(matches)
	return matches, nil
}

// matchIn returns the names in dir that fit one part of a pattern.
func matchIn(fsys FS, dir, part string) ([]string, error) {
	if !strings.ContainsAny(part, `*?[\`) {
		if _, err := fsys.Type(join(dir, part)); err != nil {
			return nil, err
		}
		return []string{part}, nil
	}
	// Go's matcher lacks POSIX classes and would misread them without a word.
	pattern := bytewise(strings.ReplaceAll(part, "[!", "[^"))
	if _, err := path.Match(pattern, ""); err != nil || strings.Contains(part, "[:") {
		return nil, fmt.Errorf("cannot tell what %q matches; use only *, ? and plain [ranges]", part)
	}
	names, err := fsys.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, name := range slices.Concat(names, []string{".", ".."}) {
		if fits, _ := path.Match(pattern, bytewise(name)); fits && (name[0] != '.' || part[0] == '.') {
			matches = append(matches, name)
		}
	}
	return matches, nil
}

// bytewise makes each byte a character, as it is to a "?" in Tor.
func bytewise(text string) string {
	chars := make([]rune, len(text))
	for i := range chars {
		chars[i] = rune(text[i])
	}
	return string(chars)
}
