//go:build linux

package provision_test

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/tortest"
)

// tell sends a command as another controller would.
func (s *site) tell(command string) {
	conn, err := net.Dial("unix", s.tor.ControlSocket)
	s.must(err)
	defer conn.Close()
	fmt.Fprintf(conn, "AUTHENTICATE %x\r\n%s\r\nQUIT\r\n", s.read(s.path("control_auth_cookie")), command)
	replies, err := io.ReadAll(conn)
	s.expect(err == nil && strings.Count(string(replies), "250 OK") == 2, "%s: %s %v", command, replies, err)
}

func TestWhatAnotherControllerDid(t *testing.T) {
	s := offlineSite(t)
	address := s.want(blog).apply()
	s.tell(fmt.Sprintf("SETCONF HiddenServiceDir=%s HiddenServicePort=22", s.path("blog")))
	s.expect(s.run(3, "status").Services[0].Level == "configured", "a service with other ports counts as loaded")
	s.apply()

	s.shell(`chown debian-tor . $TORRC ..`)
	s.tell("SAVECONF")
	s.expect(!strings.Contains(s.read(s.tor.Torrc), "onionctl"), "SAVECONF kept the markers")
	s.apply()
	s.serves("blog", address)

	s.tell("SETCONF __ReloadTorrcOnSIGHUP=0")
	s.want(blog, shop).untouched(1, "apply", "__ReloadTorrcOnSIGHUP")
}

func TestServicesOfTheDefaultsFileStay(t *testing.T) {
	s := offlineSite(t)
	s.write(s.tor.DefaultsTorrc, s.read(s.tor.DefaultsTorrc)+"HiddenServiceDir "+s.path("theirs")+"\nHiddenServicePort 22\n")
	s.reloadByHand("theirs")
	s.shell(`rm theirs/hostname theirs/$P`)
	s.want(blog).untouched(0, "plan") // a plain verify would write the public file
	s.apply()
	s.shell(`test -s theirs/hostname`)
}

func TestUnclampedKeyKeepsItsAddress(t *testing.T) {
	s := offlineSite(t)
	file := filepath.Join(s.dir, "key", secretFile)
	s.newKey(filepath.Dir(file))
	content := []byte(s.read(file))
	content[32] |= 7
	s.write(file, string(content))
	key, err := keydir.Load(file)
	s.must(err)
	s.want("{name: blog, ports: [80], import: key}").apply()
	s.serves("blog", key.Address().String())
	s.shell(`cmp blog/$S $SITE/key/$S`)
}

func TestRollbackRestoresAKeyAndCloses(t *testing.T) {
	s := offlineSite(t)
	ann, _ := newClient(s, "ann")
	address := s.want(blog, "{name: ssh, ports: [22], clients: ["+ann+"]}").apply()
	s.run(0, "retire blog")
	next := s.newKey(filepath.Join(s.dir, "next"))
	s.write(s.tor.Torrc, fatalOnReload+s.read(s.tor.Torrc))
	s.want("{name: blog, ports: [80], import: next}", "{name: ssh, ports: [80], clients: none}").run(1, "apply", "the files are back")
	s.tor.Stop()
	s.tor.Start(t)
	s.serves("blog", address)
	s.shell(`test -s ssh/authorized_clients/ann.auth; test -e $SITE/state/keys/ssh/private`)
	s.apply()
	s.serves("blog", next)
}

func TestPrivateTorPublishes(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	var authorities []string
	for line := range strings.Lines(network.Torrc) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), "DirAuthority "); ok {
			authorities = append(authorities, "'"+value+"'")
		}
	}
	s := siteWith(t, "manager: private, options: {TestingTorNetwork: 1, DirAuthority: ["+strings.Join(authorities, ", ")+"]}")
	s.command, s.settings = network.Command, "validate: reachable"
	r := s.want(fmt.Sprintf("{name: blog, ports: ['80:%d']}", network.Serve(t, "hello"))).run(0, "apply")
	s.expect(r.Services[0].Level == "reachable", "apply: %+v", r)
}

func TestTableIsColouredOnlyOnATerminal(t *testing.T) {
	s := offlineSite(t).want(blog, "{name: a-longer-name, ports: [80]}")
	s.apply()
	status := tortest.Binary(t) + " status -c " + s.config
	onTerminal := func(environment string) string {
		return strings.ReplaceAll(tortest.Output(t, exec.Command("script", "-qec", "TERM=xterm "+environment+" "+status, "/dev/null")), "\r", "")
	}
	piped := tortest.Output(t, exec.Command("sh", "-c", status))
	s.expect(strings.Contains(onTerminal("NO_COLOR="), "\x1b[32mloaded"), "no colour on a terminal")
	s.expect(onTerminal("NO_COLOR=1") == piped && !strings.Contains(piped, "\x1b"), "colour where none is wanted: %q", piped)
	lines := strings.Split(piped, "\n")
	s.expect(strings.Index(lines[0], "LEVEL") == strings.Index(lines[1], "loaded") && len(lines[1]) == len(lines[2]), "not aligned:\n%s", piped)
}
