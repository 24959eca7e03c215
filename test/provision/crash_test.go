//go:build linux

package provision_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/tortest"
)

// change is an apply that can be repeated: it finds a key, replaces a client and changes a port.
type change struct {
	*site
	ssh, bob string
}

func newChange(t *testing.T) *change {
	c := &change{site: offlineSite(t)}
	ann, _ := newClient(c.site, "ann")
	c.bob, _ = newClient(c.site, "bob")
	c.ssh = c.want("{name: ssh, ports: [22], clients: [" + ann + "]}").apply()
	c.shell(`mkdir $SITE/before; cp -a ssh $TORRC $SITE/state $SITE/before`)
	c.want("{name: ssh, ports: [23], clients: ["+c.bob+"]}", blog)
	return c
}

// recover checks the files that a broken apply left, lets the next one finish, and starts over.
func (c *change) recover() {
	c.Helper()
	c.expect(c.tor.Running(), "Tor is dead")
	tortest.Output(c, exec.Command("tor", "--defaults-torrc", c.tor.DefaultsTorrc, "-f", c.tor.Torrc, "--verify-config"))
	c.shell(`ls ssh/authorized_clients/*.auth; ! grep -q /blog $TORRC || cmp blog/$S $SITE/state/keys/blog/$S`)
	saved, err := filepath.Glob(filepath.Join(c.dir, "state/keys/*blog*", secretFile)) // also by a save that was cut off
	c.must(err)
	found, notFound := keydir.Load(strings.Join(saved, ""))

	r := c.run(0, "apply")
	c.serves("ssh", c.ssh)
	c.serves("blog", r.Services[1].Address)
	c.expect(notFound != nil || found.Address().String() == r.Services[1].Address, "the key that was found is not the one served")
	c.shell(`test "$(ls -A ssh/authorized_clients)" = bob.auth; grep -q 'Port 23' $TORRC; test ! -e $SITE/state/reload-due
		rm -r blog ssh $SITE/state; cd $SITE/before; cp -a ssh $OLDPWD; cp -a torrc $TORRC; cp -a state ..`)
}

func TestEachStepFails(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fault{"full disk": fail, "killed": kill} {
		t.Run(name, func(t *testing.T) {
			c := newChange(t)
			step := 1
			for ; ; step++ {
				call, r := c.applyWithFault(step, fault)
				if call == "" {
					c.expect(r.code == 0, "an apply without a fault exited %d: %s", r.code, r.stderr)
					break
				}
				t.Logf("step %d, %s: exit %d %s", step, call, r.code, r.stderr)
				c.expect(r.code != 0, "the fault went unnoticed")
				c.recover()
			}
			c.expect(step > 20, "only %d steps were seen", step)
		})
	}
}

func TestKilledAtRandomTimes(t *testing.T) {
	c := newChange(t)
	began := time.Now()
	c.run(0, "apply")
	whole := time.Since(began)
	for range 10 {
		c.recover()
		cmd, wait := c.start("apply")
		delay := rand.N(whole)
		t.Log("killing after", delay)
		time.Sleep(delay)
		_ = cmd.Process.Kill() // it may have finished
		wait()
	}
	c.recover()
}

func TestFullDisk(t *testing.T) {
	s := offlineSite(t)
	disk := filepath.Join(s.dir, "disk")
	s.must(os.Mkdir(disk, 0o755))
	s.must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64k,mode=755"))
	t.Cleanup(func() { s.must(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s.shell(`! cat /dev/zero > $SITE/disk/filler`)
	r := s.want("{name: blog, ports: [80], dir: disk/blog}", shop).run(1, "apply", "no space left")
	s.serves("shop", r.Services[1].Address)

	// Tor exits if the key files fit but its hostname does not, as when only root's reserve is left.
	s.shell(`truncate -s -$((2 * $(getconf PAGESIZE))) $SITE/disk/filler`)
	s.run(1, "apply", "no space left")
	s.serves("shop", r.Services[1].Address)
	s.shell(`rm $SITE/disk/filler`)
	s.expect(s.apply() == r.Services[0].Address, "the address changed")

	s.shell(`cd $SITE/disk; rm blog/hostname; ! cat /dev/zero > filler`)
	s.run(1, "apply", "no space left")
	s.serves("shop", r.Services[1].Address)
}

// Tor exits on a reload that changes this option, and verifying cannot know.
const fatalOnReload = "SyslogIdentityTag changed\n"

func TestFatalReloadPutsTheFilesBack(t *testing.T) {
	s := offlineSite(t)
	address := s.want(blog).apply()
	torrc := fatalOnReload + s.read(s.tor.Torrc)
	s.write(s.tor.Torrc, torrc)
	s.want("{name: blog, ports: [81]}", shop).run(1, "apply", "SyslogIdentityTag", "the files are back", "start it yourself")
	s.expect(s.read(s.tor.Torrc) == torrc, "torrc is not back")
	s.tor.Stop()
	s.tor.Start(t)
	s.serves("blog", address)
	s.apply()
}

func TestSearchHoldsUpNoChangeAndUndoesNone(t *testing.T) {
	s := offlineSite(t)
	ann, _ := newClient(s, "ann")
	bob, _ := newClient(s, "bob")
	const ssh, slow = "{name: ssh, ports: [22], clients: [%s]}", "{name: slow, prefix: twelveletter, ports: [80]}"
	s.want(fmt.Sprintf(ssh, ann+", "+bob)).apply()
	s.want(fmt.Sprintf(ssh, ann+", "+bob), slow)
	_, wait := s.start("apply", "--timeout", "5s")
	tortest.Eventually(t, func() error { _, err := os.Stat(filepath.Join(s.dir, "state/.search-lock")); return err })
	s.want(fmt.Sprintf(ssh, ann), slow).run(75, "apply --timeout 1s")
	r := wait()
	s.expect(r.code == 75 && strings.Contains(r.stderr, "ran out of time"), "the search ended with %d: %s", r.code, r.stderr)
	s.shell(`test "$(ls ssh/authorized_clients)" = ann.auth`)
}

func TestLockKeepsASecondApplyOut(t *testing.T) {
	s := offlineSite(t).want(blog)
	held, err := os.Create(filepath.Join(s.tor.Dir, ".torrc.onionctl-lock"))
	s.must(err)
	s.must(syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
	s.untouched(75, "apply", "another onionctl")
	s.must(held.Close())
	s.apply()
}

func TestRollbackLeavesNoNewlyPrivateServicePublic(t *testing.T) {
	s := offlineSite(t)
	ann, _ := newClient(s, "ann")
	s.want(blog).apply()
	s.shell(`cp -a blog $SITE/blog; cp -a $SITE/state $SITE/saved; cp $TORRC $SITE/torrc`)
	s.want("{name: blog, ports: [81], clients: [" + ann + "]}")
	for step, rolledBack := 1, false; !rolledBack; step++ {
		s.shell(`rm -r blog $SITE/state; cp -a $SITE/blog .; cp -a $SITE/saved $SITE/state; cp $SITE/torrc $TORRC`)
		s.tor.Stop()
		s.tor.Start(t)
		call, r := s.applyWithFault(step, fail)
		s.expect(call != "", "no fault led to a rollback")
		if _, err := os.Stat(s.path("blog/authorized_clients/ann.auth")); err != nil && strings.Contains(r.stderr, "ann.auth") {
			s.expect(!s.listed("blog"), "blog stayed in torrc without its client")
		}
		if rolledBack = strings.Contains(r.stderr, "the files are back"); rolledBack {
			s.expect(strings.Contains(r.stderr, "Tor is running"), "Tor was not made to read the client: %s", r.stderr)
			s.shell(`test -s blog/authorized_clients/ann.auth; cmp $TORRC $SITE/torrc`)
		}
	}
}

// Once the file is gone, only the note that a reload is due shows that Tor still admits the client.
func TestRevocationSurvivesACrash(t *testing.T) {
	s := offlineSite(t)
	ann, _ := newClient(s, "ann")
	bob, _ := newClient(s, "bob")
	const ssh = "{name: ssh, ports: [22], clients: [%s]}"
	for step, gone := 1, false; !gone; step++ {
		s.want(fmt.Sprintf(ssh, ann+", "+bob)).apply()
		reloads := s.tor.Reloads()
		call, _ := s.want(fmt.Sprintf(ssh, ann)).applyWithFault(step, kill)
		s.expect(call != "" && s.tor.Reloads() == reloads, "no crash fell between the removal and the reload")
		_, err := os.Stat(s.path("ssh/authorized_clients/bob.auth"))
		if gone = os.IsNotExist(err); gone {
			s.run(3, "status")
		}
		s.apply()
		s.expect(s.tor.Reloads() == reloads+1, "Tor was not reloaded")
	}
}

func TestRollbackOfABlockThatLostAMarker(t *testing.T) {
	s := offlineSite(t)
	address := s.want(blog).apply()
	s.write(s.tor.Torrc, fatalOnReload+strings.Replace(s.read(s.tor.Torrc), "# END onionctl\n", "", 1))
	s.want("{name: blog, ports: [81]}").run(1, "apply", "the files are back")
	s.tor.Stop()
	s.tor.Start(t)
	s.serves("blog", address)
	s.shell(`grep -q 'Port 80' $TORRC`)
}

// A power cut keeps only what was synced: so a file is synced before it gets its name, and each new
// or removed name before the next one.
func TestEveryChangeIsSyncedInOrder(t *testing.T) {
	c := newChange(t)
	synced, unsyncedDir, renames := map[string]bool{}, "", 0
	r := c.applyUnderFilter(func(n notice) (fault, func()) {
		if n.call == syscall.SYS_FSYNC {
			path := n.path(0)
			return none, func() {
				if synced[path] = true; path == unsyncedDir {
					unsyncedDir = ""
				}
			}
		}
		path := n.pathAt(0)
		if _, err := os.Lstat(path); err != nil || strings.HasSuffix(path, "-lock") || strings.Contains(path, "/.probe.") {
			return none, func() {}
		}
		content, _ := filepath.Glob(path + "/*")
		return none, func() {
			c.expect(unsyncedDir == "", "%s was not synced before %s changed", unsyncedDir, path)
			if unsyncedDir = filepath.Dir(path); n.call == syscall.SYS_UNLINKAT {
				return
			}
			renames++
			for _, file := range append(content, path) {
				c.expect(synced[file], "%s was renamed before it was synced", file)
			}
		}
	})
	c.expect(r.code == 0 && unsyncedDir == "" && renames >= 6, "after %d renames, %q is not synced: %+v", renames, unsyncedDir, r)
}
