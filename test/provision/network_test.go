//go:build linux

package provision_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

func onlineSite(t *testing.T) (*site, *tortest.Network) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	return newSite(t, tortest.TorOptions{Network: network, Torrc: "SocksPort auto\n"}), network
}

func TestClientFetchesAPage(t *testing.T) {
	s, network := onlineSite(t)
	r := s.want(fmt.Sprintf("{name: blog, prefix: blo, ports: ['80:%d']}", network.Serve(t, "hello"))).run(0, "apply")
	s.expect(r.Services[0].Level == "published", "apply: %+v", r)
	s.expect(network.Fetch(t, r.Services[0].Address) == "hello", "the wrong page")
	s.expect(!s.run(0, "apply").Changed && s.tor.Reloads() == 1, "a second apply changed something")

	s.settings = "validate: reachable"
	r = s.want(fmt.Sprintf("{name: blog, ports: ['80:%d']}", network.Serve(t, "moved"))).run(0, "apply")
	s.expect(r.Services[0].Level == "reachable", "apply: %+v", r)

	s.want("{name: blog, ports: ['80:unix:/run/no-such.sock']}").run(75, "apply --validate-timeout 5s")
	tortest.Eventually(t, func() error {
		if got := s.run(3, "status").Services[0]; got.Level != "published" || !strings.Contains(got.Evidence, "backend") {
			return fmt.Errorf("with a dead backend: %+v", got)
		}
		return nil
	})
}

func TestUnansweredFetchIsUnknown(t *testing.T) {
	s, _ := onlineSite(t)
	address := s.want(blog).run(0, "apply").Services[0].Address
	// The second wait is cut short by the time that status has in all.
	for _, command := range []string{"status", "status --validate-timeout 2s"} {
		tortest.Eventually(t, func() error {
			for range 10 { // more than there are directories, of which Tor asks none twice in a row
				s.tell("HSFETCH " + strings.TrimSuffix(address, ".onion"))
			}
			_, wait := s.start(strings.Fields(command)...)
			r := wait()
			if !strings.Contains(r.Services[0].Evidence, "unknown") {
				return fmt.Errorf("%s: %+v", command, r)
			}
			s.expect(r.code == 0 && r.Services[0].Healthy && r.Services[0].Level == "loaded", "%s: %+v", command, r)
			return nil
		})
	}
}

// newClient returns an entry for "clients:", and the client's line from just after the address.
func newClient(s *site, name string) (yaml, private string) {
	var client struct {
		YAML    string `json:"yaml"`
		Private string `json:"auth_private"`
	}
	s.must(json.Unmarshal([]byte(tortest.Output(s, exec.Command(tortest.Binary(s), "client", "new", name, "--json"))), &client))
	return strings.TrimPrefix(client.YAML, "- "), strings.TrimPrefix(client.Private, "ADDRESS:")
}

func TestOnlyListedClientsConnect(t *testing.T) {
	s, network := onlineSite(t)
	ann, annKey := newClient(s, "ann")
	bob, bobKey := newClient(s, "bob")
	service := fmt.Sprintf("{name: ssh, ports: ['80:%d'], clients: %%s}", network.Serve(t, "inside"))
	address := s.want(fmt.Sprintf(service, "["+ann+", "+bob+"]")).apply()
	id := strings.TrimSuffix(address, ".onion") + ":"
	refused := func(code string, keys ...string) {
		client := network.NewClient(t, keys...)
		tortest.Eventually(t, func() error {
			if _, err := client.Try(address); err == nil || !strings.Contains(err.Error(), code) {
				return fmt.Errorf("want SOCKS code %s: %w", code, err)
			}
			return nil
		})
	}
	s.expect(network.NewClient(t, id+bobKey).Fetch(t, address) == "inside", "the wrong page")
	refused("244")
	s.want(fmt.Sprintf(service, "["+ann+"]")).apply("open streams")
	s.expect(network.NewClient(t, id+annKey).Fetch(t, address) == "inside", "the wrong page")
	refused("245", id+bobKey)
}

func TestPrivateServicesFailClosed(t *testing.T) {
	s := offlineSite(t)
	ann, _ := newClient(s, "ann")
	private, dropped := "{name: ssh, ports: [22], clients: ["+ann+"]}", "{name: ssh, ports: [22]}"
	address := s.want(private).apply()
	const file = "ssh/authorized_clients/ann.auth"
	s.shell(`cp ` + file + ` $SITE/ann`)
	for _, damage := range []string{"rm ", "chown root ", "echo '# comment' >> ", "cp $SITE/ann ssh/authorized_clients/eve.auth; ls "} {
		s.shell(damage + file)
		s.apply()
		s.shell(`cmp $SITE/ann ssh/authorized_clients/*; test $(stat -c %U ` + file + `) = debian-tor`)
	}
	s.want(dropped).untouched(1, "apply", "clients: none")
	for _, source := range []string{"state/keys/ssh", s.path("ssh")} {
		s.want("{name: b, ports: [22], import: "+source+"}").untouched(1, "plan", "clients: none")
	}
	s.shell(`mv $SITE/state $SITE/saved`)
	s.want(dropped).untouched(1, "apply", "clients: none") // adopting
	s.shell(`mv $SITE/saved $SITE/state; rm -r ssh`)
	s.run(1, "apply", "clients: none")
	s.expect(!s.listed("ssh"), "a private service without clients stayed in torrc")

	s.want(private).apply()
	s.want("{name: ssh, ports: [22], clients: none}").apply()
	s.shell(`test ! -e ` + file)
	s.want(dropped).untouched(0, "apply")
	s.serves("ssh", address)
}
