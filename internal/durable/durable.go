// Package durable makes files and folders appear whole or not at all, with their final owner and
// mode, and survive a power cut. Work in progress has a name that starts with a dot, which Tor's
// %include skips.
package durable

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	stagedPrefix = ".onionctl-new-"
	stagedRandom = 12
)

// Owner is a numeric user and group.
type Owner struct{ UID, GID int }

// Access is the mode and owner of a file, whatever the umask. Without an owner it is the caller's.
type Access struct {
	Mode  fs.FileMode
	Owner *Owner
	// Like is a file whose access list and security label are copied too.
	Like *os.File
}

// Set gives an open file this owner and mode.
func (a Access) Set(file *os.File) error {
	if runtime.GOOS == "windows" {
		return nil // it has access lists instead
	}
	if a.Owner != nil {
		if err := file.Chown(a.Owner.UID, a.Owner.GID); err != nil {
			return err
		}
	}
	if err := file.Chmod(a.Mode); err != nil || a.Like == nil {
		return err
	}
	return copyAttributes(file, a.Like)
}

// Content writes a file's bytes. A secret key can write itself without a copy in Go's heap.
type Content func(io.Writer) error

// Bytes returns fixed content.
func Bytes(content []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// WriteNew writes a file that must not exist. It is for filling a staged folder, as a crash can
// leave the file short.
func WriteNew(dir *os.Root, name string, access Access, content Content) error {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return located(dir, err)
	}
	return errors.Join(content(file), access.Set(file), file.Sync(), file.Close())
}

// Replace writes a file in one step. It replaces a link of that name, and never writes through it.
func Replace(dir *os.Root, name string, access Access, content Content) error {
	staged := stagedName(name)
	err := WriteNew(dir, staged, access, content)
	if err == nil {
		err = dir.Rename(staged, name)
	}
	if err != nil {
		_ = dir.Remove(staged) // it may never have been made
		return fmt.Errorf("writing %s: %w", filepath.Join(dir.Name(), name), cause(err))
	}
	return Sync(dir)
}

// ReplacePath is Replace for a path whose folders the caller trusts.
func ReplacePath(path string, access Access, content Content) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return Replace(dir, filepath.Base(path), access, content)
}

// Remove deletes a file, if it is there.
func Remove(dir *os.Root, name string) error {
	if err := dir.Remove(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return located(dir, err)
	}
	return Sync(dir)
}

// Sync makes a folder's entries durable.
func Sync(dir *os.Root) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	file, err := dir.Open(".")
	if err != nil {
		return located(dir, err)
	}
	return errors.Join(file.Sync(), file.Close())
}

// IsStaged reports whether a name is that of work in progress, or of what a crash left of it.
func IsStaged(name string) bool { return strings.HasPrefix(name, stagedPrefix) }

// AnyName stands for every file of a folder in Leftovers and Sweep.
const AnyName = ""

// Leftovers returns the names under which name is being written, or was when a crash came.
func Leftovers(dir *os.Root, name string) (staged []string, err error) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	stem := stagedStem(name)
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), stem)
		if ok && len(rest) == stagedRandom || name == AnyName && IsStaged(entry.Name()) {
			staged = append(staged, entry.Name())
		}
	}
	return staged, located(dir, err)
}

// Sweep removes what a crash left of writing name. No one else may be writing it.
func Sweep(dir *os.Root, name string) error {
	leftovers, err := Leftovers(dir, name)
	for _, staged := range leftovers {
		err = errors.Join(err, located(dir, dir.RemoveAll(staged)))
	}
	return err
}

// stagedStem keeps the whole of a service's name, and cuts only what would not fit in a file name.
func stagedStem(name string) string {
	const longest = 255 - len(stagedPrefix) - len(".") - stagedRandom
	return stagedPrefix + strings.ToValidUTF8(name[:min(len(name), longest)], "") + "."
}

func stagedName(name string) string { return stagedStem(name) + rand.Text()[:stagedRandom] }

// located adds the folder to an error of os.Root, which names the file alone.
func located(dir *os.Root, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && !filepath.IsAbs(failed.Path) {
		failed.Path = filepath.Join(dir.Name(), failed.Path)
	}
	return err
}

// cause drops the staged name, which means nothing to the reader, from an error.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return failed.Err
	}
	return err
}
