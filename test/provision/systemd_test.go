//go:build linux

package provision_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// booted is a site on a Debian with systemd and no network, where the YAML says nothing of Tor.
type booted struct {
	*site
	host *tortest.Container
}

func boot(t *testing.T) booted {
	t.Parallel()
	b := booted{siteWith(t, ""), tortest.Boot(t, nil)}
	b.host.CopyIn(t, tortest.Binary(t), "/usr/bin/onionctl")
	b.config = "/etc/onionctl.yaml"
	b.command = func(_ string, args ...string) *exec.Cmd { return b.host.Command("onionctl", args...) }
	return b
}

func (b booted) want(services ...string) booted {
	b.host.WriteFile(b, b.config, "validate: loaded\nservices: ["+strings.Join(services, ", ")+"]\n")
	return b
}

func (b booted) pid(unit string) string {
	return b.host.Run(b, "systemctl", "show", "--value", "-p", "MainPID", unit)
}

func TestDebianUnit(t *testing.T) {
	b := boot(t)
	pid := b.pid("tor@default")
	address := b.want(blog).apply()
	b.expect(b.pid("tor@default") == pid, "a reload restarted Tor")
	b.want(blog, "{name: a, ports: [80], dir: /srv/a}").run(1, "apply", "keeps Tor from writing")
	b.want("{name: blog, ports: ['80:unix:/tmp/blog.sock']}").run(0, "plan", "PrivateTmp")

	b.host.Shell(t, `systemctl stop tor@default; rm -r /var/lib/tor/blog`)
	b.expect(b.want(blog).apply() == address, "the address changed")

	b.host.Shell(t, `echo "$1" | cat - /etc/tor/torrc > /root/torrc; cp /root/torrc /etc/tor/torrc`, fatalOnReload)
	b.want("{name: blog, ports: [81]}", shop).run(1, "apply", "SyslogIdentityTag", "Tor is running with its old services")
	b.host.Shell(t, `cmp /root/torrc /etc/tor/torrc; systemctl is-active tor@default`)
	b.want(blog).run(0, "apply")
	b.run(0, "status")

	// Tor cannot start from the torrc that this rollback restores.
	b.host.Shell(t, `sed -i -e /^SyslogIdentityTag/d -e '/^HiddenServicePort/a Nonsense 1' /etc/tor/torrc`)
	b.run(1, "apply", "Tor is running with its old services")
	b.host.Shell(t, `systemctl is-active tor@default; grep '^HiddenServiceDir.*blog' /etc/tor/torrc`)
}

func TestFedoraLayoutWithoutAControlPort(t *testing.T) {
	b := boot(t)
	b.host.WriteFile(t, "/etc/systemd/system/tor.service", `[Service]
Type=notify
NotifyAccess=all
ExecStart=/usr/bin/tor --runasdaemon 0 --defaults-torrc /usr/share/tor/defaults-torrc -f /etc/tor/torrc
ExecReload=/bin/kill -HUP ${MAINPID}
Restart=on-failure
ReadOnlyDirectories=/
ReadWriteDirectories=/var/lib/tor
`)
	b.host.WriteFile(t, "/usr/share/tor/defaults-torrc", "DataDirectory /var/lib/tor\nUser toranon\nDisableNetwork 1\n")
	b.host.Shell(t, `systemctl stop tor@default; useradd -r toranon; chown -R toranon: /var/lib/tor; : > /etc/tor/torrc
		systemctl daemon-reload; systemctl restart tor; echo "$1" > /etc/tor/torrc`, fatalOnReload)
	b.want(blog).run(1, "apply", "Tor is running with its old services")
	pid := b.pid("tor")
	b.want("{name: blog, state: absent}").run(0, "apply") // no service, so no socket that could confirm a reload
	b.want(blog).apply()
	b.expect(pid != "0" && b.pid("tor") == pid, "adding the control socket restarted Tor")
	b.host.Shell(t, `test $(stat -c %U /var/lib/tor/blog) = toranon; grep ^ControlSocket /etc/tor/torrc`)
	b.want(blog, shop).apply()
}

// A port that Tor refuses is part of a service's lines, so no old block will do.
func TestRollbackGivesUpAServiceToSaveTheOthers(t *testing.T) {
	b := boot(t)
	b.want(blog, shop).apply()
	b.host.Shell(t, `sed -i -e "1i $1" -e '/^HiddenServiceDir.*blog/a HiddenServicePort 99999' /etc/tor/torrc`, strings.TrimSpace(fatalOnReload))
	r := b.run(1, "apply", "only without 1 of")
	b.expect(r.Services[0].Level == "missing" && r.Services[1].Level == "loaded", "after the rollback: %+v", r)
	b.host.Shell(t, `systemctl is-active tor@default`)
	b.expect(b.apply() == r.Services[0].Address, "the address changed")
}

// Begun by root with its network off, Tor opens its control socket only when it reloads.
func TestTorWithItsNetworkOff(t *testing.T) {
	b := boot(t)
	b.host.Shell(t, `echo DisableNetwork 1 >> /etc/tor/torrc; systemctl restart tor@default`)
	pid := b.pid("tor@default")
	address := b.want(blog).apply()
	b.expect(b.pid("tor@default") == pid, "a reload restarted Tor")
	b.host.Shell(t, `systemctl stop tor@default`)
	b.expect(b.apply() == address, "the address changed")
	b.run(0, "status")
}
