//go:build linux

package provision_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/tortest"
)

func TestQuickStartAsAUserInADeepFolder(t *testing.T) {
	t.Parallel()
	tortest.RequireRoot(t)
	const nobody = 65534
	s := siteWith(t, "")
	deep := filepath.Join(s.dir, strings.Repeat("a déep #folder ", 8))
	s.must(os.Mkdir(deep, 0o755))
	s.must(os.Chown(deep, nobody, nobody))
	s.config = filepath.Join(deep, "quickstart.yaml")
	s.write(s.config, s.read(filepath.Join(tortest.Checkout(t), "examples/quickstart.yaml")))
	s.command = func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command("sh", append([]string{"-c", `umask 277; exec "$@"`, "sh", name}, args...)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	s.run(3, "plan --check")
	_, err := os.Stat(filepath.Join(deep, "state"))
	s.expect(os.IsNotExist(err), "plan made the state directory")
	address := s.apply()
	again := s.run(0, "apply")
	s.expect(strings.HasPrefix(address, "hello") && !again.Changed && again.Services[0].Level == "loaded", "%s, then %+v", address, again)
	s.command = exec.Command
	s.run(1, "apply", "another user's")
}

func TestRunKeepsATorThatApplyChanges(t *testing.T) {
	t.Parallel()
	s := siteWith(t, "manager: private, offline: true").want(blog)
	cmd, wait := s.start("run")
	tortest.Eventually(t, func() error {
		if _, status := s.start("status"); status().code != 0 {
			return fmt.Errorf("blog is not loaded")
		}
		_, err := os.Stat(filepath.Join(s.dir, "state/tor/.torrc.onionctl-lock"))
		if err == nil {
			return os.ErrExist
		}
		return nil
	})
	s.want(blog, shop).apply()
	s.run(0, "status")
	s.run(75, "run", "another")
	s.must(cmd.Process.Signal(syscall.SIGTERM))
	s.expect(wait().code == 0, "run did not end well")
	s.run(3, "status")
}

func BenchmarkApplyWithNothingToDo(b *testing.B) {
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			services := make([]string, count)
			for i := range services {
				services[i] = fmt.Sprintf("{name: s%d, ports: [80]}", i)
			}
			s := newSite(b, tortest.TorOptions{}).want(services...)
			s.apply()
			var cpu time.Duration
			for b.Loop() {
				cmd, wait := s.start("apply")
				r := wait()
				s.expect(r.code == 0 && !r.Changed, "apply had something to do: %s", r.stderr)
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MiB")
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func TestOptionsOverrideNothingThatAPrivateTorIsGiven(t *testing.T) {
	t.Parallel()
	const private = "manager: private, offline: true"
	s := siteWith(t, private)
	s.want(blog).apply()
	given := regexp.MustCompile(`(?m)^[A-Z]\w+`).FindAllString(s.read(filepath.Join(s.dir, "state/tor/torrc")), -1)
	s.expect(slices.Contains(given, "DataDirectory"), "torrc sets %v", given)
	for _, name := range given {
		s.torKeys = private + ", options: {" + name + ": 1}"
		s.want(blog).run(2, "check", name)
	}
}

// A torrc without our block would give a Tor that dials out, whatever 'offline:' says.
func TestPrivateTorNeverStartsWithoutItsSettings(t *testing.T) {
	t.Parallel()
	s := siteWith(t, "manager: private, offline: true")
	namespace := tortest.NewNamespace(t)
	s.command = func(name string, args ...string) *exec.Cmd {
		return namespace.Command("env", append([]string{"HOME=" + s.dir, name}, args...)...)
	}
	s.must(os.MkdirAll(filepath.Join(s.dir, "state/tor"), 0o700))
	for _, file := range []string{"state/tor/torrc", "state/reload-due"} { // as a first apply leaves them when it is rolled back
		s.write(filepath.Join(s.dir, file), "")
	}
	s.want(blog).apply()
	_, err := os.Stat(filepath.Join(s.dir, ".tor"))
	s.expect(os.IsNotExist(err), "Tor ran with its built-in settings")
}
