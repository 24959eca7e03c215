package configfile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"go.yaml.in/yaml/v3"
)

// whyRootDistrusts says why root must not run commands that the opened file names, or returns "".
func whyRootDistrusts(info fs.FileInfo) string {
	switch owner := info.Sys().(*syscall.Stat_t).Uid; {
	case os.Geteuid() != 0:
		return ""
	case owner != 0:
		return fmt.Sprintf("belongs to user %d", owner)
	case info.Mode()&0o022 != 0:
		return fmt.Sprintf("has mode %04o", info.Mode().Perm())
	}
	return ""
}

// needTrust refuses a node of the file that makes onionctl run a command, if others can write there.
func (r *reader) needTrust(node *yaml.Node, what string) {
	if _, outside := r.outside[node]; r.distrust != "" && !outside {
		r.fail(node, "root starts no %s from a file that others can write, and this one %s; run: chown root %s && chmod go-w %[3]s",
			what, r.distrust, r.file)
	}
}
