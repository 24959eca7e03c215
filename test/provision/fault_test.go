//go:build linux

package provision_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

type fault int

const (
	none fault = iota
	fail       // the call reports a full disk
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
		_         [12]byte
		args      [6]uint64
	}
	answer struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// applyWithFault hits one of the steps. It returns that call, or "" if there were fewer.
func (s *site) applyWithFault(step int, f fault) (call string, r result) {
	r = s.applyUnderFilter(func(n notice) (fault, func()) {
		if _, counts := steps[n.call]; !counts {
			return none, func() {}
		} else if step != 1 {
			return none, func() { step-- }
		}
		return f, func() { step, call = 0, steps[n.call] }
	})
	return call, r
}

// applyUnderFilter runs apply under a seccomp filter that hands each step and each removal to judge,
// so the binary needs no switch for faults. A signal can withdraw a call, which then comes again, so
// judge counts it only in the function that it returns.
func (s *site) applyUnderFilter(judge func(notice) (f fault, made func())) result {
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
		f, made := none, func() {}
		if _, elsewhere := os.Stat(fmt.Sprintf("/proc/%d/task/%d", cmd.Process.Pid, n.thread)); elsewhere == nil {
			f, made = judge(n)
		}
		a := answer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		switch f {
		case kill:
			s.must(cmd.Process.Kill())
			made()
			return <-results
		case fail:
			a.flags, a.errno = 0, -int32(unix.ENOSPC)
		}
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a)) {
			made()
		}
	}
	return <-results
}

// path returns the file that an argument of the waiting call has open.
func (n notice) path(argument int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[argument]))) // fails only for a withdrawn call
	return path
}

// pathAt returns the file that two arguments, a folder and a name, stand for.
func (n notice) pathAt(argument int) string {
	name := make([]byte, 256)
	if memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.thread)); err == nil {
		defer memory.Close()
		_, _ = memory.ReadAt(name, int64(n.args[argument+1])) // short at the end of a mapping
	}
	return filepath.Join(n.path(argument), unix.ByteSliceToString(name))
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno == 0
}

func filterThread() (listener int) {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range append(slices.Collect(maps.Keys(steps)), unix.SYS_UNLINKAT) {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(call), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	fd, _, _ := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	return int(fd)
}
