// Package safepath lets root work in folders that another user can change. It follows only those
// symbolic links that no other user could have planted, and opens no file that has a second name.
package safepath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/onionctl/onionctl/internal/durable"
)

const maxLinks = 40

// ErrLink marks a file that was not opened because it may be another file in disguise.
var ErrLink = errors.New("onionctl follows no link that another user could have made; put a copy of the file there")

// Resolve returns an absolute path with its trusted links followed. It need not exist.
func Resolve(path string) (string, error) {
	trusted, rest, err := split(path)
	return filepath.Join(append([]string{trusted}, rest...)...), err
}

// split follows a path as far as no other user can change where it leads.
func split(path string) (trusted string, rest []string, err error) {
	trusted, rest = "/", names(path)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(trusted, rest[0])
		parent, err := os.Lstat(trusted)
		if err != nil {
			return "", nil, err
		}
		entry, err := os.Lstat(next)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !settled(parent, entry) {
			break
		} else if err != nil {
			return "", nil, err
		}
		if entry.Mode()&fs.ModeSymlink == 0 {
			trusted, rest = next, rest[1:]
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", nil, err
		}
		if links++; links > maxLinks {
			return "", nil, &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
		}
		if filepath.IsAbs(target) {
			trusted = "/"
		}
		rest = append(names(target), rest[1:]...)
	}
	return trusted, rest, nil
}

func names(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// settled reports whether an entry of a folder is beyond the reach of other users.
func settled(parent, entry fs.FileInfo) bool {
	if os.Geteuid() != 0 {
		return true // there is no privilege to borrow
	}
	shared := parent.Mode().Perm()&0o022 != 0
	return OwnerOf(parent).UID == 0 && (!shared || parent.Mode()&fs.ModeSticky != 0 && OwnerOf(entry).UID == 0)
}

// OwnerOf returns a file's user and group.
func OwnerOf(info fs.FileInfo) durable.Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return durable.Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
}

// OpenDir opens a folder by its absolute path.
func OpenDir(path string) (*os.Root, error) { return descend(path, nil) }

// MakeDirs is OpenDir, but makes the folders that are missing.
func MakeDirs(path string, access durable.Access) (*os.Root, error) { return descend(path, &access) }

func descend(path string, create *durable.Access) (*os.Root, error) {
	trusted, rest, err := split(path)
	if err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(trusted)
	for ; err == nil && len(rest) > 0; rest = rest[1:] {
		parent := dir
		dir, err = durable.OpenDir(parent, rest[0])
		if errors.Is(err, fs.ErrNotExist) && create != nil {
			if err = durable.CreateDir(parent, rest[0], *create, func(*os.Root) error { return nil }); err == nil {
				dir, err = durable.OpenDir(parent, rest[0])
			}
		}
		_ = parent.Close() // only read
	}
	return dir, err
}

// OpenFile opens, for reading, a plain file that has no other name.
func OpenFile(dir *os.Root, name string) (*os.File, fs.FileInfo, error) {
	path := filepath.Join(dir.Name(), name)
	named, err := dir.Lstat(name)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: errors.Unwrap(err)}
	}
	if !named.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a plain file: %w", path, ErrLink)
	}
	// A pipe that is swapped in now must not block the open.
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: errors.Unwrap(err)}
	}
	opened, err := file.Stat()
	if err == nil && (!os.SameFile(named, opened) || opened.Sys().(*syscall.Stat_t).Nlink > 1 && !private(dir)) {
		err = fmt.Errorf("%s has a second name, a hard link: %w", path, ErrLink)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, opened, nil
}

// private reports whether only root can put files in a folder, or links in it cannot matter.
func private(dir *os.Root) bool {
	info, err := dir.Stat(".")
	return os.Geteuid() != 0 || err == nil && OwnerOf(info).UID == 0 && info.Mode().Perm()&0o022 == 0
}

// Open is OpenFile by absolute path.
func Open(path string) (*os.File, fs.FileInfo, error) {
	path, err := Resolve(path)
	if err != nil {
		return nil, nil, err
	}
	dir, err := OpenDir(filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	return OpenFile(dir, filepath.Base(path))
}
