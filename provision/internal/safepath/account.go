package safepath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/onionctl/onionctl/internal/durable"
)

// The rights that Account.May asks about.
const (
	Read  fs.FileMode = 4
	Write fs.FileMode = 2
	Enter fs.FileMode = 1
)

// Account is a user on whose behalf files are judged.
type Account struct {
	Name string
	durable.Owner
	Groups []int
}

// May reports whether the account has these rights on a file. It trusts an access list to give them.
func (a Account) May(rights fs.FileMode, path string, info fs.FileInfo) bool {
	mode, owner := info.Mode().Perm(), OwnerOf(info)
	switch {
	case a.UID == 0:
		return true
	case owner.UID == a.UID:
		return mode>>6&rights == rights
	case owner.GID == a.GID || slices.Contains(a.Groups, owner.GID):
		mode >>= 3
	}
	if mode&rights == rights {
		return true
	}
	_, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil
}

// CanReach checks that the account may enter each existing folder above a path.
func (a Account) CanReach(path string) error {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if !a.May(Enter, dir, info) {
			return fmt.Errorf("the user %s, who runs Tor, may not enter %s; open that folder to it, or choose another", a.Name, dir)
		}
	}
	return nil
}

// CanRead checks that the account may reach and read a file, if it exists.
func (a Account) CanRead(path string) error {
	if info, err := os.Stat(path); err == nil && !a.May(Read, path, info) {
		return fmt.Errorf("the user %s, who runs Tor, may not read %s; run: chmod o+r %[2]s", a.Name, path)
	}
	return a.CanReach(path)
}
