//go:build linux

package provision_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/keydir"
)

func TestPlanThenApplyThenNothing(t *testing.T) {
	s := offlineSite(t).want(`{name: blog, prefix: bl, ports: [80, "81:unix:/run/a b#.sock"], options: {HiddenServiceMaxStreams: 9}}`)
	own := "HashedControlPassword 16:872860B76453A77D60CA2BB8C1A7042072093276A3D701AD684053EC4C\r\n# no newline"
	s.write(s.tor.Torrc, own)
	s.shell(`chown root:debian-tor $TORRC; chmod 640 $TORRC`)
	plan := s.untouched(3, "plan --check")
	s.expect(strings.Contains(plan.Diff, "+HiddenServiceMaxStreams 9") && !strings.Contains(plan.Diff, "872860B") && plan.Search.KeysPerSecond > 0, "plan: %+v", plan)
	actions := strings.Join(append(plan.Services[0].Actions, plan.Actions...), "; ")
	s.expect(strings.Contains(actions, "install the key") && strings.HasSuffix(actions, "reload Tor"), "plan hides what follows the search: %s", actions)
	s.expect(s.untouched(3, "status").Services[0].Level == "missing", "a service without a key is not missing")

	applied := s.run(0, "apply")
	s.expect(slices.Equal(applied.Actions, plan.Actions) && slices.Equal(applied.Services[0].Actions, plan.Services[0].Actions), "planned %+v, did %+v", plan, applied)
	address := applied.Services[0].Address
	s.serves("blog", address)
	s.expect(strings.HasPrefix(address, "bl") && s.tor.Reloads() == 1, "%s after %d reloads", address, s.tor.Reloads())
	s.expect(strings.HasPrefix(s.read(s.tor.Torrc), own), "the operator's lines changed")
	s.shell(`test "$(stat -c '%U %G %a' $TORRC)" = "root debian-tor 640"
		test "$(stat -c '%U %a' blog blog/$S blog/$P | xargs)" = "debian-tor 700 debian-tor 600 debian-tor 600"
		cmp blog/$S $SITE/state/keys/blog/$S`)
	s.expect(!s.untouched(0, "apply").Changed, "a second apply reports a change")

	metrics := filepath.Join(s.dir, "onionctl.prom")
	s.tor.Stop()
	s.run(3, "status --format prometheus --output "+metrics)
	s.expect(strings.Contains(s.read(metrics), `onionctl_service_level{config="`+s.config+`",service="blog"} 1`), "metrics: %s", s.read(metrics))
	s.shell(`test $(stat -c %a $SITE/onionctl.prom) = 644; rm -r blog`)
	s.run(1, "apply", "start Tor", "SIGHUP")
	s.tor.Start(t)
	s.serves("blog", address)
}

// Left alone, most of these make the next reload kill Tor or replace the key.
func TestDriftIsMended(t *testing.T) {
	s := offlineSite(t).want(blog)
	address := s.apply()
	s.newKey(filepath.Join(s.dir, "other"))
	s.write(filepath.Join(s.dir, "bait"), "root's own")
	for _, damage := range []string{
		`chmod 755 blog`, `chmod 500 blog`, `chown root blog`, `chmod 644 blog/$S`, `chown root blog/$S blog/$P`, `chown root blog/authorized_clients`,
		`rm blog/$P`, `rm blog/$S`, `rm blog/*_key`, `rm -r blog`, `rm blog/hostname`, `echo x > blog/hostname`, `cp $SITE/other/$P blog`,
		`truncate -s 95 blog/$S; rm blog/$P`, `echo >> blog/$S`, `truncate -s 32 blog/$S; truncate -s 96 blog/$S`,
		`ln -sf $SITE/bait blog/$P`, `ln -f $SITE/bait blog/hostname`, `ln -s $SITE/bait blog/.x; mkfifo blog/p; mv blog/p blog/$P`,
		`sed -i 's/Port 80 /Port 81 /' $TORRC`, `sed -i '/HiddenServicePort/a Nonsense 1' $TORRC`, `sed -i '/^#.*onionctl/d' $TORRC`, `: > $TORRC`,
		`rm -r $SITE/state`,
	} {
		t.Log(damage)
		s.shell(damage)
		s.untouched(3, "plan --check")
		s.expect(s.apply() == address, "the address changed")
		s.serves("blog", address)
		s.expect(keydir.Verify(s.path("blog")).OK, "%v", keydir.Verify(s.path("blog")))
		s.shell(`test "$(stat -c '%U %a' $SITE/bait) $(< $SITE/bait)" = "root 644 root's own"`)
	}
	aside, _ := filepath.Glob(s.path("blog", secretFile+".damaged-*"))
	s.expect(len(aside) == 3, "the damaged files that were set aside: %v", aside)
}

func TestLinksLeadNowhere(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.newKey(filepath.Join(s.dir, "bait"))
	for _, plant := range []string{
		`ln -s $SITE/bait blog`, `mkdir blog; ln -s $SITE/bait/$S blog/$S`, `mkdir blog; chown debian-tor blog; ln $SITE/bait/$S blog/$S`,
		`mkdir blog; ln -s $SITE/bait blog/authorized_clients`,
	} {
		s.shell("rm -rf blog; " + plant)
		s.untouched(1, "apply", "link")
	}
	s.shell(`ln -s $SITE parent`)
	s.want("{name: a, ports: [80], dir: "+s.path("parent", "a")+"}").untouched(1, "apply", "symbolic link")
	s.want("{name: a, ports: [80], import: "+s.path("parent", "bait")+"}").untouched(2, "apply", "symbolic link")
	s.shell(`mkdir $SITE/home; touch $SITE/home/notes`)
	s.want("{name: a, ports: [80], dir: home}").untouched(1, "apply", "other files")
	s.want("{name: a, ports: [80], dir: bait/a}").untouched(1, "apply", "may not enter")
	s.want(blog).untouched(2, "apply --state-dir "+s.path("vault"), "belongs to Tor's user")

	s.shell(`rm -rf blog; cp -r $SITE/bait real; chown -R debian-tor real; ln -s real theirs
		printf 'HiddenServiceDir %s/theirs/\nHiddenServicePort 22\n' $PWD >> $TORRC`)
	s.untouched(0, "plan", "shares no key with ours")
	s.shell(`mv control_auth_cookie $SITE/cookie; ln -s $SITE/cookie control_auth_cookie`)
	s.untouched(1, "apply", "follows no link")
}

func TestFaultsOutsideTheBlockAreRefused(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.newKey(filepath.Join(s.dir, "other"))
	for fault, phrase := range map[string]string{
		`echo Nonsense 1 >> $TORRC`:                       "broken outside",
		`chmod 600 $TORRC`:                                "may not read",
		`echo Sandbox 1 >> $TORRC`:                        "Sandbox",
		`echo DataDirectory $PWD/x >> $TORRC`:             "restart Tor first",
		`echo '# BEGIN onionctl v1 "/x.yaml"' >> $TORRC`:  "managed by /x.yaml",
		`truncate -s 64 theirs/$S; rm theirs/$P`:          "not onionctl's",
		`chown root theirs/*`:                             "not onionctl's",
		`rm theirs/$S`:                                    "not onionctl's",
		`chmod 755 theirs`:                                "not onionctl's",
		`mkdir -m 700 theirs/authorized_clients`:          "not onionctl's",
		`rm -r theirs; sed -i s,theirs,no/parent, $TORRC`: "parent",
	} {
		t.Log(fault)
		s.shell(`rm -rf theirs; cp -r $SITE/other theirs; chown -R debian-tor theirs; chmod 644 $TORRC
			printf 'HiddenServiceDir %s/theirs\nHiddenServicePort 22\n' $PWD > $TORRC; ` + fault)
		s.untouched(1, "apply", phrase)
	}
}

func TestIncludeFile(t *testing.T) {
	s := offlineSite(t)
	include := filepath.Join(s.tor.Dir, "torrc.d", "onions.conf")
	s.torKeys += ", include_file: " + include
	address := s.want(blog).apply()
	torrc := s.read(s.tor.Torrc)
	s.expect(strings.Contains(torrc, "%include") && !s.listed("blog") && strings.Contains(s.read(include), "blog"), "torrc: %s", torrc)

	templated := "%include " + filepath.Dir(include) + "\n"
	s.write(s.tor.Torrc, templated)
	s.must(os.Chmod(include, 0o600))
	s.apply()
	s.expect(s.want(blog, shop).apply() == address && s.read(s.tor.Torrc) == templated, "a covering %%include was not enough")
}

func TestFrozenTorEndsInAnError(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.must(s.tor.Process().Signal(syscall.SIGSTOP))
	s.untouched(1, "apply", "no answer within 10s")
}

// Tor skips a client file that it cannot use, and with none left it admits everyone.
func TestReloadOpensNoOneElsesPrivateService(t *testing.T) {
	s := offlineSite(t).want(blog)
	s.write(s.tor.Torrc, "HiddenServiceDir "+s.path("theirs")+"\nHiddenServicePort 22\n")
	s.reloadByHand("theirs")
	ann, _ := newClient(s, "ann")
	file := s.path("theirs/authorized_clients/ann.auth")
	line := regexp.MustCompile(`descriptor:\w+:\w+`).FindString(ann)
	s.write(file, "# ann\n"+line)
	s.untouched(1, "apply", "open to everyone")
	s.write(file, line)
	s.must(os.Chmod(file, 0o600))
	s.untouched(1, "apply", "open to everyone")
	s.must(os.Chmod(file, 0o644))
	s.apply()
}
