// Package lock keeps two processes from changing one thing at once. The kernel frees a lock whose
// holder dies.
package lock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const retryInterval = 100 * time.Millisecond

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("the lock is held")

// Lock is a held lock. Its file exists only while it is held, or after a crash.
type Lock struct {
	dir  *os.Root
	name string
	file *os.File
}

// Take locks a name in a folder, and waits for it no longer than patience. It closes dir when the
// lock is released or could not be taken.
func Take(ctx context.Context, dir *os.Root, name string, patience time.Duration) (*Lock, error) {
	for giveUp := time.Now().Add(patience); ; time.Sleep(retryInterval) {
		file, err := try(dir, name)
		if err == nil {
			return &Lock{dir, name, file}, nil
		}
		if !errors.Is(err, ErrHeld) || !time.Now().Before(giveUp) || ctx.Err() != nil {
			return nil, errors.Join(err, dir.Close())
		}
	}
}

func try(dir *os.Root, name string) (*os.File, error) {
	file, err := dir.OpenFile(name, os.O_RDONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrHeld
	} else if err == nil {
		err = stillNamed(dir, name, file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// stillNamed catches a file that its last holder removed between our open and our lock.
func stillNamed(dir *os.Root, name string, file *os.File) error {
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	named, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(opened, named) {
		return ErrHeld
	}
	return err
}

// Release frees the lock. It does nothing for nil.
func (l *Lock) Release() {
	if l != nil {
		// A file that stays behind locks nothing.
		_, _, _ = l.dir.Remove(l.name), l.file.Close(), l.dir.Close()
	}
}
