package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/onionctl/onionctl/torconf"
)

const verifyTimeout = time.Minute

// Refusal is Tor's verdict that it cannot start from a configuration.
type Refusal struct{ reasons string }

func (r Refusal) Error() string { return r.reasons }

// Verify has Tor check a configuration that need not be on disk, with the services' folders.
// Passing says little of their keys, and Tor may write a missing public key file.
func (h *Host) Verify(ctx context.Context, conf *torconf.Config) error {
	return h.verify(ctx, conf, "")
}

// VerifyText is Verify without the folders, and writes nothing.
func (h *Host) VerifyText(ctx context.Context, conf *torconf.Config) error {
	return h.verify(ctx, conf, "/nonexistent-"+rand.Text()+"/")
}

func (h *Host) verify(ctx context.Context, conf *torconf.Config, dirPrefix string) error {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	args := slices.Concat([]string{"--hush", "--verify-config", "--defaults-torrc", "/dev/fd/3", "-f", "/dev/fd/4"}, h.Options)
	if h.DataDir != "" {
		args = append(args, "--DataDirectory", h.DataDir)
	}
	// As Tor's user, since root would pass files that Tor cannot read. That user cannot switch to itself.
	cmd := exec.CommandContext(ctx, h.Binary, append(args, "/User")...)
	cmd.Dir, cmd.Env = h.WorkDir, []string{"HOME=" + h.ServicesDir}
	if os.Geteuid() != h.User.UID {
		credential := &syscall.Credential{Uid: uint32(h.User.UID), Gid: uint32(h.User.GID)}
		for _, group := range h.User.Groups {
			credential.Groups = append(credential.Groups, uint32(group))
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
	}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	defaults, torrc := conf.Inline(func(dir string) string { return dirPrefix + dir })
	for _, text := range [][]byte{defaults, torrc} {
		file, err := inMemory(text)
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	output, err := cmd.CombinedOutput()
	if reasons := Complaints(strings.Split(string(output), "\n")); err != nil && ctx.Err() == nil && reasons != "" {
		return Refusal{strings.ReplaceAll(reasons, dirPrefix, "")}
	} else if err != nil {
		return fmt.Errorf("running %s --verify-config: %w", h.Binary, errors.Join(err, ctx.Err()))
	}
	return nil
}

func inMemory(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("torrc", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "Tor's configuration in memory")
	if _, err := file.Write(content); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

var complaint = regexp.MustCompile(`\[(?:warn|err)\] (.*)`)

// Complaints returns the last distinct warnings and errors in Tor's log, each on a new, indented line.
func Complaints(log []string) string {
	const most = 8
	var found []string
	for _, line := range log {
		if match := complaint.FindStringSubmatch(line); match != nil && !slices.Contains(found, "\n  "+match[1]) {
			found = append(found, "\n  "+match[1])
		}
	}
	return strings.Join(found[max(0, len(found)-most):], "")
}
