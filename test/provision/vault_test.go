//go:build linux

package provision_test

import (
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/onionctl/onionctl/internal/tortest"
)

func TestLooseVaultIsMended(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.apply()
	s.run(0, "retire blog")
	s.apply()
	reloads := s.tor.Reloads()
	s.shell(`echo bait > $SITE/bait; chmod 644 $SITE/bait; ln -s $SITE/bait $SITE/state/keys/blog/soft; ln $SITE/bait $SITE/state/keys/blog/hard`)
	for _, damage := range []string{`chmod 644 keys/blog/$S`, `chmod 755 keys keys/blog`, `chmod -R a+rX retired`, `chown debian-tor keys/blog keys/blog/$S`} {
		s.shell(`cd $SITE/state; ` + damage)
		s.untouched(3, "plan --check")
		s.apply()
		s.shell(`cd $SITE; test -z "$(find state/* ! -name soft ! -name hard \( -perm /077 -o ! -user root \))"; test $(stat -c %a bait) = 644`)
	}
	s.expect(s.tor.Reloads() == reloads, "Tor was reloaded for the vault's sake")
}

func TestInterruptedSaveGivesOnlyAKeyThatFits(t *testing.T) {
	s := offlineSite(t)
	leftover := filepath.Join(s.dir, "state/keys/.onionctl-new-blog.AAAAAAAAAAAA")
	other := s.newKey(leftover)
	prefix := map[bool]string{true: "b", false: "a"}[other[0] == 'a']
	found := s.want("{name: blog, prefix: " + prefix + ", ports: [80]}").apply()
	s.expect(strings.HasPrefix(found, prefix), "the address is %s", found)

	s.shell(`cp -a $SITE/state/keys/blog $SITE/state/keys/.onionctl-new-blog.222222222222`)
	s.run(0, "retire blog")
	s.expect(s.want(blog).apply("interrupted") == other, "the key that was left over is not the one served")
	s.shell(`test ! -e ` + leftover)
}

func TestRestoreOnANewHost(t *testing.T) {
	old := offlineSite(t)
	ann, _ := newClient(old, "ann")
	private := "{name: ssh, ports: [22], clients: [" + ann + "]}"
	before := old.want(blog, private).run(0, "apply")
	identity, err := age.GenerateX25519Identity()
	old.must(err)
	archive, identityFile := filepath.Join(old.dir, "onions.age"), filepath.Join(old.dir, "identity")
	old.write(identityFile, identity.String())
	old.run(0, "backup -r "+identity.Recipient().String()+" -o "+archive)

	s := newSite(t, tortest.TorOptions{}).want(blog, "{name: ssh, ports: [22]}")
	s.run(0, "restore -i "+identityFile+" "+archive)
	s.run(1, "apply", "clients: none")
	s.serves("blog", before.Services[0].Address)
	s.expect(!s.listed("ssh"), "a private service came back public")
	s.want(blog, private).apply()
	s.serves("ssh", before.Services[1].Address)
	s.shell(`test -s ssh/authorized_clients/ann.auth`)
}
