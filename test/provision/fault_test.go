//go:build linux

package provision_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

type fault int

const (
	fail fault = iota // the call reports a full disk
	kill
)

// A full disk shows at the latest in the fsync that follows each write.
var steps = map[int32]string{unix.SYS_FSYNC: "fsync", unix.SYS_RENAMEAT: "rename", unix.SYS_RENAMEAT2: "rename"}

// The kernel's seccomp_notif and seccomp_notif_resp.
type (
	notice struct {
		id        uint64
		thread, _ uint32
		call      int32
		_         [60]byte
	}
	answer struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// applyWithFault runs apply under a seccomp filter that hands each of the steps to this test, so the
// binary needs no switch for faults. It returns the call that was hit, or "" if there were fewer.
func (s *site) applyWithFault(step int, f fault) (call string, r result) {
	var cmd *exec.Cmd
	var wait func() result
	listeners := make(chan int)
	go func() {
		runtime.LockOSThread() // the filter ends with this thread
		listener := filterThread()
		defer func() { listeners <- listener }()
		if listener >= 0 {
			cmd, wait = s.start("apply")
		}
	}()
	listener := <-listeners
	s.expect(cmd != nil, "cannot start a process under a seccomp listener")
	defer os.NewFile(uintptr(listener), "seccomp").Close()
	results := make(chan result, 1)
	go func() { results <- wait() }()
	for len(results) == 0 {
		var n notice
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, 20); ready[0].Revents&unix.POLLIN == 0 || !ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			continue
		}
		a := answer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		_, elsewhere := os.Stat(fmt.Sprintf("/proc/%d/task/%d", cmd.Process.Pid, n.thread))
		hit := elsewhere == nil && step == 1
		if hit && f == kill {
			s.must(cmd.Process.Kill())
			return steps[n.call], <-results
		} else if hit {
			a.flags, a.errno = 0, -int32(unix.ENOSPC)
		}
		// A signal can withdraw a call, which then comes again.
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a)) && elsewhere == nil {
			if step--; hit {
				call = steps[n.call]
			}
		}
	}
	return call, <-results
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno == 0
}

func filterThread() (listener int) {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for call := range steps {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(call), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	fd, _, _ := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	return int(fd)
}
