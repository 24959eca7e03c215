//go:build linux

package system

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

func blogConfig(port int) string {
	return fmt.Sprintf("services:\n  - {name: blog, ports: [80:%d]}\n", port)
}

func TestSecondInstance(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	host := bootWithPackage(t, network)
	host.WriteFile(t, configPath, blogConfig(network.Serve(t, "first")))
	host.Run(t, "systemctl", "start", "onionctl")
	life := torLife(t, host)

	// The instance has never run, and its service has the same name as the main Tor's.
	host.Shell(t, `tor-instance-create second; printf %s "$1" >>/etc/tor/instances/second/torrc`, network.Torrc)
	host.WriteFile(t, "/etc/onionctl/second.yaml", blogConfig(network.Serve(t, "second")))
	host.Run(t, "systemctl", "start", "onionctl@second")

	address := host.Run(t, "cat", "/var/lib/tor-instances/second/blog/hostname")
	equal(t, "the second page", network.Fetch(t, address), "second")
	equal(t, "the first page", network.Fetch(t, loaded(t, host)["blog"]), "first")
	equal(t, "the key's owner and mode",
		host.Run(t, "stat", "-c", "%U %a", "/var/lib/tor-instances/second/blog/hs_ed25519_secret_key"), "_tor-second 600")
	equal(t, "the main Tor", torLife(t, host), life)

	host.Run(t, "systemctl", "start", "onionctl-status@second")
	contains(t, "the metrics", host.Run(t, "cat", "/var/lib/onionctl-metrics/onionctl@second.prom"), `"blog"`)
}

func TestTorUnderSandbox(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	host := bootWithPackage(t, network)
	host.Shell(t, `echo "Sandbox 1" >>/etc/tor/torrc; systemctl restart "$1"`, mainTor)
	host.WriteFile(t, configPath, blogConfig(network.Serve(t, page)))
	host.Run(t, "systemctl", "start", "onionctl")

	equal(t, "the page", network.Fetch(t, loaded(t, host)["blog"]), page)
	equal(t, "reloads, which would kill it", reloads(t, host), 0)
	equal(t, "deaths", property(t, host, mainTor, "NRestarts"), "0")
}

func TestFatalReloadIsRolledBack(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	host := bootWithPackage(t, network)
	// Tor alone sees this folder empty and read-only, so no check beforehand can find the fault.
	host.WriteFile(t, "/etc/systemd/system/tor@default.service.d/trap.conf", "[Service]\nTemporaryFileSystem=/var/lib/tor/trap:ro\n")
	host.Shell(t, `install -d -o debian-tor -m 700 /var/lib/tor/trap; systemctl daemon-reload; systemctl restart "$1"`, mainTor)
	config := blogConfig(network.Serve(t, page))
	host.WriteFile(t, configPath, config)
	host.Run(t, "systemctl", "start", "onionctl")
	address, torrc := loaded(t, host)["blog"], host.Run(t, "cat", "/etc/tor/torrc")

	host.WriteFile(t, configPath, config+"  - {name: fatal, dir: /var/lib/tor/trap/fatal, ports: [80]}\n")
	if host.Command("systemctl", "start", "onionctl").Run() == nil {
		t.Fatal("onionctl succeeded")
	}
	equal(t, "Tor", property(t, host, mainTor, "ActiveState"), "active")
	equal(t, "the exit status", property(t, host, "onionctl", "ExecMainStatus"), "1")
	equal(t, "Tor died", strings.Contains(journal(t, host, mainTor), "Main process exited"), true)
	contains(t, "the errors", journal(t, host, "onionctl", "--priority=err"), "/var/lib/tor/trap/fatal")
	equal(t, "torrc", host.Run(t, "cat", "/etc/tor/torrc"), torrc)
	equal(t, "the page", network.Fetch(t, address), page)
	host.Run(t, "test", "-s", "/var/lib/onionctl/keys/fatal/hs_ed25519_secret_key")
}
