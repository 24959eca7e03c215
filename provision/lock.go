package provision

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/lock"
	"github.com/onionctl/onionctl/provision/internal/safepath"
)

// lock takes the lock of this torrc, in a file beside it.
func (j *job) lock(ctx context.Context, patience time.Duration) (*lock.Lock, error) {
	if j.host.Manager == config.Private {
		dir, err := durable.MakeDirs(filepath.Dir(j.host.Torrc))
		if err != nil {
			return nil, err
		}
		defer dir.Close()
	}
	held, err := lockBeside(ctx, j.host.Torrc, patience)
	if errors.Is(err, syscall.EROFS) && j.cfg.Tor.IncludeFile != "" {
		held, err = lockBeside(ctx, j.cfg.Tor.IncludeFile, patience)
	}
	if errors.Is(err, lock.ErrHeld) {
		return nil, exit.With(exit.TryAgain, fmt.Errorf("another onionctl is at work on %s; try again when it has finished", j.host.Torrc))
	} else if err != nil {
		return nil, fmt.Errorf("taking the lock beside %s: %w", j.host.Torrc, err)
	}
	return held, nil
}

func lockBeside(ctx context.Context, path string, patience time.Duration) (*lock.Lock, error) {
	path, err := safepath.Resolve(path)
	if err != nil {
		return nil, err
	}
	dir, err := safepath.OpenDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return lock.Take(ctx, dir, "."+filepath.Base(path)+".onionctl-lock", patience)
}
