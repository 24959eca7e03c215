package servicedir

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
)

// filesPerService is ample for a folder with its keys, its folder of clients and its hostname.
const filesPerService = 8

// CheckRoom checks that Tor can write a hostname file after Sync, as it exits if it cannot. Sync's
// own success does not show that, since root may use a reserve. Further is the number of other
// small files that are to come on the disk.
func CheckRoom(path string, further int) error {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	if errors.Is(err, fs.ErrNotExist) && path != "/" {
		return CheckRoom(filepath.Dir(path), further)
	}
	// Some file systems state no size, or no number of files.
	needed := uint64(filesPerService + further)
	if err == nil && (disk.Blocks > 0 && disk.Bavail < needed || disk.Files > 0 && disk.Ffree < needed) {
		return fmt.Errorf("%s: %w for Tor to write the hostname file, which would end Tor; free some and apply again", path, syscall.ENOSPC)
	}
	return nil
}
