//go:build linux

package tortest

import (
	"crypto/sha256"
	_ "embed" // for the script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const imagePackages = "systemd,systemd-sysv,dbus,tor,procps,iproute2,python3,python3-apt,openssh-server,openssh-client,rpm"

//go:embed image.sh
var imageScript string

// image returns the root that all containers start from. It is kept between runs, beside the
// Makefile's other tools.
var image = sync.OnceValues(func() (string, error) {
	tools := os.Getenv("ONIONTEST_TOOLS")
	if tools == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		tools = filepath.Join(cache, "onionctl")
	}
	recipe := sha256.Sum256([]byte(imagePackages + imageScript))
	root := filepath.Join(tools, fmt.Sprintf("debian-%x", recipe[:6]))
	_, err := output(exec.Command("bash", "-c", imageScript, "image", root, imagePackages))
	return root, err
})
