//go:build linux

package system

import (
	"errors"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// Only the user searcher can log in as gpu, so every key here shows that worker_user was obeyed.
func TestWorkersThroughSSHInsideTheUnit(t *testing.T) {
	t.Parallel()
	host := bootWithPackage(t, nil)
	host.CopyIn(t, "../workers/testdata/killed-halfway.sh", "/usr/local/bin/killed-halfway")
	host.Shell(t, `
		useradd --create-home searcher
		useradd --create-home --password '*' gpu
		ssh-keygen -A
		systemctl start ssh
		runuser -u searcher -- ssh-keygen -q -t ed25519 -N '' -f ~searcher/.ssh/id_ed25519
		install -D -m 644 ~searcher/.ssh/id_ed25519.pub ~gpu/.ssh/authorized_keys
		runuser -u searcher -- ssh -o StrictHostKeyChecking=accept-new gpu@127.0.0.1 true`)
	search := "search: {engine: none, worker_user: searcher, workers: ['ssh gpu@127.0.0.1 killed-halfway killed 1 onionctl']}\n"
	services := []string{"{name: blog, prefix: abc, ports: [80]}", "{name: shop, prefix: abc, ports: [80]}"}

	host.WriteFile(t, configPath, search+offlineConfig(services...))
	host.Run(t, "systemctl", "start", "onionctl")
	addresses := loaded(t, host)
	if !strings.HasPrefix(addresses["blog"], "abc") || !strings.HasPrefix(addresses["shop"], "abc") {
		t.Fatalf("Tor has loaded %v", addresses)
	}
	contains(t, "the warnings", journal(t, host, "onionctl", "--priority=warning"), "worker 1 (ssh gpu@", "starting it again")

	host.WriteFile(t, configPath, search+offlineConfig(append(services, "{name: slow, prefix: twelveletter, ports: [80]}")...))
	host.Run(t, "systemctl", "start", "--no-block", "onionctl")
	awaitProperty(t, host, "onionctl", "StatusText", "keys/s")
	findWorker := []string{"--exact", "--euid=gpu", "onionctl"}
	host.Run(t, "pgrep", findWorker...)
	host.Run(t, "systemctl", "stop", "onionctl")
	tortest.Eventually(t, func() error {
		if host.Command("pgrep", findWorker...).Run() == nil {
			return errors.New("the worker outlives the unit")
		}
		return nil
	})
}
