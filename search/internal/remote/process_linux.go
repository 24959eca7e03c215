package remote

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// account is another user to run workers as.
type account struct {
	credential  syscall.Credential
	environment []string
}

// findAccount returns nil for the calling user.
func findAccount(name string) (*account, error) {
	if name == "" {
		return nil, nil
	}
	u, err := user.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("the worker user %q is not in /etc/passwd; create it, or name another", name)
	}
	if u.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	} else if os.Geteuid() != 0 {
		return nil, fmt.Errorf("only root can run workers as %s; run as root, or leave the worker user out", name)
	}
	groups, err := u.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("reading the groups of %s: %w", name, err)
	}
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("reading the ids of %s: %w", name, err)
		}
		ids = append(ids, uint32(id))
	}
	return &account{
		credential: syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]},
		// Root's environment is not for other users to read.
		environment: []string{"HOME=" + u.HomeDir, "USER=" + name, "LOGNAME=" + name, "PATH=" + os.Getenv("PATH")},
	}, nil
}

// confine gives the command a session of its own, so that it cannot reach the terminal and its
// children can be ended with it, and has it told if the host is killed.
func confine(cmd *exec.Cmd, as *account) (err error) {
	// SIGTERM and not SIGKILL, so that srun gives its allocation back.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if as == nil {
		// Only the host speaks for its systemd unit.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NOTIFY_SOCKET=") })
		return nil
	}
	cmd.SysProcAttr.Credential, cmd.Env, cmd.Dir = &as.credential, as.environment, "/"
	cmd.Path, err = filepath.Abs(cmd.Path)
	return err
}

func killLeftovers(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // as a rule there are none
}
