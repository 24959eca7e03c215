package vault

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/onionctl/onionctl/internal/durable"
)

const othersRights = 0o077

// Exposed returns the files and folders of the vault that other users have rights to, by their
// paths in the state directory, each folder before its content.
func (v Vault) Exposed() (paths []string, err error) {
	err = v.eachExposed(func(_ *os.Root, path string, _ durable.Access) error {
		paths = append(paths, path)
		return nil
	})
	return paths, err
}

// Protect closes to other users all that is exposed.
func (v Vault) Protect() error {
	return v.eachExposed(func(state *os.Root, path string, access durable.Access) error {
		file, err := state.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(access.Set(file), file.Sync(), file.Close())
	})
}

// eachExposed visits a folder before it reads it, so that Protect works below closed folders only.
func (v Vault) eachExposed(visit func(state *os.Root, path string, wanted durable.Access) error) error {
	state, err := os.OpenRoot(v.stateDir)
	if err != nil {
		return unlessGone(err)
	}
	defer state.Close()
	top, err := state.Stat(".")
	if err != nil {
		return err
	}
	var owner *durable.Owner // root does not take over another user's vault
	if stat := top.Sys().(*syscall.Stat_t); int(stat.Uid) == os.Geteuid() {
		owner = &durable.Owner{UID: os.Geteuid(), GID: os.Getegid()}
	}
	judge := func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil {
			return unlessGone(err) // another run may be renaming a staged folder
		}
		stat := info.Sys().(*syscall.Stat_t)
		// A link may stand for a file elsewhere, and the folder around it protects it well enough.
		plain := info.IsDir() || info.Mode().IsRegular() && stat.Nlink == 1
		if plain && (info.Mode()&othersRights != 0 || owner != nil && int(stat.Uid) != owner.UID) {
			return visit(state, path, durable.Access{Mode: info.Mode().Perm() &^ othersRights, Owner: owner})
		}
		return nil
	}
	for _, part := range []string{KeysDir, RetiredDir} {
		// A part that is a link, as to another disk, is the operator's to protect.
		if info, statErr := state.Lstat(part); statErr == nil && info.IsDir() {
			err = errors.Join(err, fs.WalkDir(state.FS(), part, judge))
		}
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
