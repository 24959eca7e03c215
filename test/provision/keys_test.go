//go:build linux

package provision_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

func (s *site) reloadByHand(name string) (address string) {
	s.must(s.tor.Process().Signal(syscall.SIGHUP))
	tortest.Eventually(s, func() error { return s.command("test", "-s", s.path(name, "hostname")).Run() })
	return strings.TrimSpace(s.read(s.path(name, "hostname")))
}

func TestHandOverLeaveAndReturn(t *testing.T) {
	s := offlineSite(t)
	s.write(s.tor.Torrc, fmt.Sprintf("HiddenServiceDir %s/\nHiddenServicePort 80\n", s.path("blog")))
	address := s.reloadByHand("blog")
	r := s.want(blog, shop).run(1, "apply", "hand the service over")
	s.expect(r.Services[0].Level == "loaded", "Tor runs blog, but: %+v", r.Services[0])
	s.serves("shop", r.Services[1].Address)
	s.want(shop, "{name: twin, ports: [80], import: "+s.path("blog")+"}").untouched(1, "apply", "runs a key once")

	s.shell(`sed -i 1,2d $TORRC`)
	s.want(shop, "{name: blog, state: absent}").untouched(3, "plan --check") // Tor still runs it
	s.expect(len(s.want(blog, shop).run(0, "plan").Warnings) == 0, "handing over draws a warning")
	s.expect(s.apply() == address, "the key was not adopted")
	s.want(shop, "{name: journal, ports: [80]}").untouched(0, "plan", "rename")
	for _, without := range [][]string{{shop}, {shop, "{name: blog, state: absent}"}} {
		s.want(without...).apply()
		s.expect(!s.listed("blog"), "blog is still in torrc")
		s.want(blog, shop).apply()
		s.serves("blog", address)
	}
}

func TestImport(t *testing.T) {
	s := offlineSite(t)
	first, second := s.newKey(filepath.Join(s.dir, "first")), s.newKey(filepath.Join(s.dir, "second"))
	s.shell(`cd $SITE; tail -c 64 first/$S > bare; head -c 32 bare > seed; base64 first/$S > text; (cat first/$S; echo) > newline`)
	for file, cause := range map[string]string{"bare": "without Tor's header", "seed": "seed", "text": "base64", "newline": "newline", "gone": "no such file"} {
		s.want(blog, "{name: a, ports: [80], import: "+file+"}").untouched(2, "apply", cause)
	}
	s.want("{name: a, ports: [80], import: first}", "{name: b, ports: [80], import: first}").untouched(2, "apply", "both import")
	s.want("{name: a, ports: [80], import: first}", "{name: b, ports: [80], import: second/"+secretFile+"}").apply()
	s.serves("a", first)
	s.serves("b", second)
	s.untouched(1, "retire a", "bring it back")
	s.want("{name: a, ports: [80], import: second}").run(1, "apply", first, second)
	s.serves("a", first)
}

func TestConflictsAndRetire(t *testing.T) {
	s := offlineSite(t).want("{name: blog, prefix: a, ports: [80]}")
	first := s.apply()
	s.shell(`chown root blog/*_key`) // the reload for shop must not cost blog its key
	r := s.want("{name: blog, prefix: b, ports: [81]}", shop).run(1, "apply", first, "onionctl retire blog")
	s.serves("blog", first)
	s.serves("shop", r.Services[1].Address)
	s.expect(!strings.Contains(s.read(s.tor.Torrc), "Port 81"), "a service in conflict got new lines")

	s.run(0, "retire blog")
	s.serves("blog", first)
	current := s.apply()
	s.expect(strings.HasPrefix(current, "b"), "the new address is %s", current)
	s.serves("blog", current)

	s.want(blog, shop)
	all := []string{first, current}
	for _, keep := range []string{"vault", "installed"} {
		s.shell(`rm -r blog`)
		torsOwn := s.reloadByHand("blog")
		s.untouched(1, "apply", torsOwn, current, "--keep")
		s.untouched(1, "retire blog", "--keep")
		s.run(0, "retire blog --keep "+keep)
		if all = append(all, torsOwn); keep == "installed" {
			current = torsOwn
		}
		s.run(0, "apply")
		s.serves("blog", current)
	}
	for _, address := range all {
		s.shell(`grep -rqx ` + address + ` $SITE/state/keys $SITE/state/retired`)
	}

	s.shell(`rm -r $SITE/state; truncate -s 95 blog/$S; rm blog/$P`)
	s.run(1, "apply", "the vault has no copy")
	s.shell(`test $(stat -c %s blog/$S) = 95`)
	s.expect(!s.listed("blog") && s.tor.Running(), "Tor was left to overwrite a damaged key")
}

// A key in the vault does not make lines without markers onionctl's.
func TestLinesWrittenByHandAreNotTakenOver(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.apply()
	for _, extra := range []string{"HiddenServicePort 22", "HiddenServiceMaxStreams 9"} {
		s.write(s.tor.Torrc, fmt.Sprintf("HiddenServiceDir %s\nHiddenServicePort 80 127.0.0.1:80\n%s\n", s.path("blog"), extra))
		s.untouched(1, "apply", "hand the service over")
	}
}
