//go:build linux

package system

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/standin"
	"github.com/onionctl/onionctl/internal/tortest"
)

func TestLongSearchHoldsNothingUp(t *testing.T) {
	t.Parallel()
	host := bootWithPackage(t, nil)
	host.WriteFile(t, configPath, "search: {threads: 1}\n"+
		offlineConfig("{name: quick, prefix: q, ports: [80]}", "{name: slow, prefix: twelveletter, ports: [80]}"))
	host.Reboot(t)

	awaitProperty(t, host, "onionctl", "StatusText", "keys/s")
	contains(t, "the status", host.Shell(t, "systemctl status onionctl || true"), "activating", "keys/s", "50%")
	equal(t, "start-up", host.Run(t, "systemctl", "is-system-running"), "running")
	host.Run(t, "systemctl", "restart", mainTor)
	equal(t, "the search's class", host.Run(t, "ps", "-o", "class=", property(t, host, "onionctl", "MainPID")), "IDL")
	contains(t, "the warnings", journal(t, host, "onionctl", "--priority=warning..warning"), "year")

	tortest.Eventually(t, func() error {
		return host.Command("test", "-e", "/var/lib/onionctl/keys/quick/hs_ed25519_secret_key").Run()
	})
	found := host.Run(t, "onionctl", "verify", "/var/lib/onionctl/keys/quick")
	host.Run(t, "systemctl", "stop", "onionctl")
	const exited = "1" // by itself, and not by systemd's SIGKILL
	equal(t, "how it ended", property(t, host, "onionctl", "ExecMainCode"), exited)

	host.WriteFile(t, configPath, offlineConfig("{name: quick, prefix: q, ports: [80]}"))
	host.Run(t, "systemctl", "start", "onionctl")
	equal(t, "the key found before the stop", loaded(t, host)["quick"], found[strings.LastIndex(found, " ")+1:])
}

func TestSearchOutlastsAnUpgradeButNotARemoval(t *testing.T) {
	t.Parallel()
	host := bootWithPackage(t, nil)
	host.WriteFile(t, configPath, "search: {threads: 1}\n"+offlineConfig("{name: slow, prefix: twelveletter, ports: [80]}"))
	host.Run(t, "systemctl", "start", "--no-block", "onionctl")
	awaitProperty(t, host, "onionctl", "StatusText", "keys/s")
	search := property(t, host, "onionctl", "MainPID")

	host.Run(t, "dpkg", "--install", "/srv/onionctl.deb")
	equal(t, "the search", property(t, host, "onionctl", "MainPID"), search)
	host.Run(t, "dpkg", "--remove", "onionctl")
	host.Shell(t, `test ! -e "/proc/$1"; grep -q twelveletter "$2"; systemctl is-active "$3"`, search, configPath, mainTor)
}

func TestGPUInsideTheSandbox(t *testing.T) {
	t.Parallel()
	host := bootWithPackage(t, nil)
	files, _ := filepath.Glob(filepath.Join(standin.Build(t), "*.so*"))
	for _, file := range files {
		host.CopyIn(t, file, "/usr/local/lib/"+filepath.Base(file))
	}
	// Like NVIDIA's, this tool makes the node, which the sandbox itself could not. It has /dev/null's numbers.
	host.WriteFile(t, "/usr/bin/nvidia-modprobe", "#!/bin/sh\nmknod -m 666 /dev/nvidiactl c 1 3\n")
	host.WriteFile(t, "/etc/systemd/system/onionctl.service.d/standin.conf", "[Service]\nEnvironment=STANDIN_DEVICE_NODE=/dev/nvidiactl\n")
	host.WriteFile(t, configPath, "search: {engine: cuda}\n"+offlineConfig("{name: blog, prefix: gpu, ports: [80]}"))
	host.Shell(t, "ldconfig; systemctl daemon-reload")

	if host.Command("systemctl", "start", "onionctl").Run() == nil {
		t.Fatal("the search ran without a device node")
	}
	contains(t, "the errors", journal(t, host, "onionctl", "--priority=err"), "no device")

	host.Run(t, "chmod", "+x", "/usr/bin/nvidia-modprobe")
	host.Run(t, "systemctl", "start", "onionctl")
	equal(t, "the prefix", strings.HasPrefix(loaded(t, host)["blog"], "gpu"), true)
	host.Run(t, "test", "-e", "/var/cache/onionctl/cuda/index")
}

func TestUnitsAreSoundAndConfined(t *testing.T) {
	t.Parallel()
	host := bootWithPackage(t, nil)
	for _, name := range []string{"onionctl", "onionctl@second", "onionctl-status", "onionctl-status@second"} {
		equal(t, "complaints", host.Shell(t, `systemd-analyze verify --man=no "$1".{service,timer} 2>&1`, name), "")
		report := host.Run(t, "systemd-analyze", "security", "--threshold=30", name+".service")
		t.Log(report[strings.LastIndex(report, "\n")+1:])
	}
}
