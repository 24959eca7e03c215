package torconf

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// FS gives access to files by absolute path. Unlike [fs.FS] it admits names
// that hold ".." or are not UTF-8, as Tor does.
type FS interface {
	// ReadFile returns the content of a regular file.
	ReadFile(name string) ([]byte, error)
	// ReadDir returns the names in a directory, in any order.
	ReadDir(name string) ([]string, error)
	// Type returns the type bits of a file, following symbolic links.
	Type(name string) (fs.FileMode, error)
	// Resolve returns name cleaned, with the symbolic links in its existing
	// part followed, so that two names of one file compare equal.
	Resolve(name string) string
}

type hostFS struct{}

func (hostFS) ReadFile(name string) ([]byte, error) { return os.ReadFile(name) }

func (hostFS) ReadDir(name string) ([]string, error) {
	entries, err := os.ReadDir(name)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (hostFS) Type(name string) (fs.FileMode, error) {
	info, err := os.Stat(name)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

func (h hostFS) Resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	name = path.Clean(name)
	if parent := path.Dir(name); parent != name {
		return path.Join(h.Resolve(parent), path.Base(name))
	}
	return name
}

// Overlay returns a view of base in which files, by absolute path, have the
// given contents, whether or not they exist. A nil base is the host's files.
func Overlay(base FS, files map[string][]byte) FS {
	if base == nil {
		base = hostFS{}
	}
	view := overlay{base, make(map[string][]byte, len(files))}
	for name, content := range files {
		view.files[base.Resolve(name)] = content
	}
	return view
}

type overlay struct {
	FS
	files map[string][]byte
}

func (o overlay) ReadFile(name string) ([]byte, error) {
	if content, ok := o.files[o.Resolve(name)]; ok {
		return content, nil
	}
	return o.FS.ReadFile(name)
}

func (o overlay) ReadDir(name string) ([]string, error) {
	names, err := o.FS.ReadDir(name)
	added := o.children(name)
	if err != nil && (len(added) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(append(added, names...)))), nil
}

func (o overlay) Type(name string) (fs.FileMode, error) {
	if _, ok := o.files[o.Resolve(name)]; ok {
		return 0, nil
	}
	if len(o.children(name)) > 0 {
		return fs.ModeDir, nil
	}
	return o.FS.Type(name)
}

// children returns the entries of dir that are overlaid files or lead to one.
func (o overlay) children(dir string) []string {
	dir = o.Resolve(dir)
	var names []string
	for name := range o.files {
		for parent := path.Dir(name); parent != name; name, parent = parent, path.Dir(parent) {
			if parent == dir {
				names = append(names, path.Base(name))
			}
		}
	}
	return names
}
