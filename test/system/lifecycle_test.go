//go:build linux

package system

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

const (
	mainTor = "tor@default"
	page    = "a page behind Tor"
)

// TestLifeOfAHost follows one service from the installation of the package to its purge.
func TestLifeOfAHost(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	host := bootWithPackage(t, network)

	t.Log("installing starts nothing, and the shipped configuration provisions nothing")
	equal(t, "units started", host.Run(t, "systemctl", "list-units", "--no-legend", "onionctl*"), "")
	host.Run(t, "systemctl", "start", "onionctl")
	contains(t, "the journal", journal(t, host, "onionctl"), "edit "+configPath+" first")

	t.Log("one file and one start publish a service")
	config := fmt.Sprintf("services:\n  - {name: blog, prefix: blo, ports: [80:%d]}\n", network.Serve(t, page))
	host.WriteFile(t, configPath, config)
	host.Run(t, "systemctl", "start", "onionctl")
	address := host.Run(t, "cat", "/var/lib/tor/blog/hostname")
	equal(t, "the prefix", address[:3], "blo")
	contains(t, "the journal", journal(t, host, "onionctl"), address, "published")
	equal(t, "the page", network.Fetch(t, address), page)

	t.Log("the status unit leaves metrics that any user can read")
	host.Run(t, "systemctl", "start", "onionctl-status")
	contains(t, "the metrics", host.Run(t, "runuser", "-u", "nobody", "cat", "/var/lib/onionctl-metrics/onionctl.prom"),
		`onionctl_service_healthy{config="`+configPath+`",service="blog"} 1`, address)

	t.Log("after a reboot the timer runs onionctl, which has nothing to do")
	host.Reboot(t)
	tortest.Eventually(t, func() error {
		if log := journal(t, host, "onionctl"); !strings.Contains(log, "Finished") {
			return fmt.Errorf("onionctl has not finished: %s", log)
		}
		return nil
	})
	contains(t, "the journal", journal(t, host, "onionctl"), address)
	equal(t, "reloads", reloads(t, host), 0)
	equal(t, "starts of Tor", strings.Count(journal(t, host, mainTor), "Started"), 1)

	t.Log("an upgrade keeps the configuration and leaves Tor alone")
	life := torLife(t, host)
	install(t, host, only(t, makePackages(t, "ARCHES="+runtime.GOARCH, "VERSION=99.0.0"), "*.deb"))
	contains(t, "the version", host.Run(t, "onionctl", "version"), "99.0.0")
	equal(t, "the configuration", host.Run(t, "cat", configPath), strings.TrimSpace(config))
	equal(t, "runs", strings.Count(journal(t, host, "onionctl"), "Finished"), 1)
	host.Run(t, "systemctl", "start", "onionctl")
	equal(t, "the address", loaded(t, host)["blog"], address)
	equal(t, "Tor", torLife(t, host), life)

	t.Log("purging tor deletes its keys, and the vault brings the address back")
	host.Shell(t, `dpkg --purge tor; test ! -e /var/lib/tor/blog; dpkg --install "$1"`, tortest.TorDeb)
	host.Join(t, network)
	host.Run(t, "systemctl", "start", "onionctl")
	equal(t, "the address", host.Run(t, "cat", "/var/lib/tor/blog/hostname"), address)
	equal(t, "the page", network.Fetch(t, address), page)

	t.Log("purging onionctl keeps the keys and the service")
	life = torLife(t, host)
	host.Run(t, "systemctl", "enable", "--now", "onionctl-status.timer")
	host.Run(t, "dpkg", "--purge", "onionctl")
	host.Shell(t, `test ! -e "$1"; cmp /var/lib/{tor,onionctl/keys}/blog/hs_ed25519_secret_key`, configPath)
	equal(t, "units left", host.Run(t, "systemctl", "list-units", "--no-legend", "onionctl*"), "")
	equal(t, "links left", host.Run(t, "find", "/etc/systemd", "-name", "onionctl*"), "")
	equal(t, "Tor", torLife(t, host), life)
	equal(t, "the page", network.Fetch(t, address), page)

	t.Log("installing again does not take the service out")
	install(t, host, only(t, dist(t), "*.deb"))
	host.Run(t, "systemctl", "start", "onionctl")
	equal(t, "Tor", torLife(t, host), life)
}
