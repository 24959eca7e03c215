package durable

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func copyAttributes(to, from *os.File) error {
	value := make([]byte, 64<<10) // the kernel's limit
	for _, name := range []string{"system.posix_acl_access", "security.selinux"} {
		size, err := unix.Fgetxattr(int(from.Fd()), name, value)
		if err != nil {
			continue // it has none
		}
		if err := unix.Fsetxattr(int(to.Fd()), name, value[:size], 0); err != nil && !errors.Is(err, unix.ENOTSUP) {
			return os.NewSyscallError("copying "+name, err)
		}
	}
	return nil
}
