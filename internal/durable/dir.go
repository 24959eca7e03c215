package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenDir opens a folder in parent, and refuses a symbolic link, even one swapped in meanwhile.
func OpenDir(parent *os.Root, name string) (*os.Root, error) {
	path := filepath.Join(parent.Name(), name)
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, located(parent, err)
	}
	if named.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is a symbolic link; put the folder itself there", path)
	} else if !named.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; move it away", path)
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, located(parent, err)
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(fmt.Errorf("%s changed while it was opened", path), dir.Close())
	}
	return dir, nil
}

// SetDir gives an open folder this owner and mode.
func (a Access) SetDir(dir *os.Root) error {
	file, err := dir.Open(".")
	if err != nil {
		return located(dir, err)
	}
	return errors.Join(a.Set(file), file.Close())
}

// CreateDir makes a folder with its content in one step. It never replaces one that holds anything.
func CreateDir(parent *os.Root, name string, access Access, fill func(*os.Root) error) error {
	staged := stagedName(name)
	err := parent.Mkdir(staged, 0o700)
	if err == nil {
		if err = fillDir(parent, staged, access, fill); err == nil {
			err = parent.Rename(staged, name)
		}
		if err != nil {
			_ = parent.RemoveAll(staged) // the first error is the one to report
		}
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", filepath.Join(parent.Name(), name), cause(err))
	}
	return Sync(parent)
}

func fillDir(parent *os.Root, name string, access Access, fill func(*os.Root) error) error {
	dir, err := OpenDir(parent, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	// A umask can take even the owner's rights. The new owner gets the folder only once it is whole.
	if err := (Access{Mode: 0o700}).SetDir(dir); err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		return err
	}
	return errors.Join(access.SetDir(dir), Sync(dir))
}

// MakeDirs opens a folder, after making it and its missing parents for the caller alone.
// It is for paths that the caller trusts.
func MakeDirs(path string) (*os.Root, error) {
	dir, err := os.OpenRoot(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return dir, err
	}
	parent, err := MakeDirs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(path)
	if err := parent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, located(parent, err)
	}
	if err := errors.Join(parent.Chmod(name, 0o700), Sync(parent)); err != nil {
		return nil, located(parent, err)
	}
	return os.OpenRoot(path)
}
