//go:build linux

// Package provision_test runs the built onionctl against real Tor.
package provision_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/tortest"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision"
)

const (
	secretFile = onion.SecretKeyFile
	publicFile = onion.PublicKeyFile
	blog       = "{name: blog, ports: [80]}"
	shop       = "{name: shop, ports: [80]}"
)

// The tests mostly wait for Tor, so more run at once than there are cores on a small machine.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", fmt.Sprint(max(5, runtime.GOMAXPROCS(0)))) // the command line overrides it
	m.Run()
}

// site is a configuration with the Tor that it manages.
type site struct {
	testing.TB
	dir, config string
	tor         *tortest.Tor
	torKeys     string // of the YAML's "tor"
	settings    string // further top-level YAML
	command     func(name string, args ...string) *exec.Cmd
}

// newSite starts a Tor that runs as Debian's does: begun by root, then under a user of its own.
func newSite(t testing.TB, options tortest.TorOptions) *site {
	options.User = "debian-tor"
	s := siteWith(t, "")
	s.tor = tortest.StartTor(t, options)
	s.torKeys = fmt.Sprintf("manager: control, control: 'unix:%s', torrc: %s, defaults_torrc: %s", s.tor.ControlSocket, s.tor.Torrc, s.tor.DefaultsTorrc)
	if options.Network != nil {
		s.command = options.Network.Command
	}
	return s
}

func siteWith(t testing.TB, torKeys string) *site {
	dir := tortest.Dir(t)
	return &site{TB: t, dir: dir, config: filepath.Join(dir, "onionctl.yaml"), torKeys: torKeys, command: exec.Command}
}

func offlineSite(t *testing.T) *site {
	t.Parallel()
	return newSite(t, tortest.TorOptions{Torrc: "# the operator's own\n"})
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) expect(truth bool, format string, args ...any) {
	s.Helper()
	if !truth {
		s.Fatalf(format, args...)
	}
}

func (s *site) want(services ...string) *site {
	s.write(s.config, fmt.Sprintf("state_dir: state\nsearch: {engine: cpu, threads: 1}\ntor: {%s}\n%s\nservices: [%s]\n",
		s.torKeys, s.settings, strings.Join(services, ", ")))
	return s
}

func (s *site) path(names ...string) string {
	return filepath.Join(append([]string{s.tor.DataDir}, names...)...)
}

func (s *site) write(path, content string) {
	s.Helper()
	s.must(os.WriteFile(path, []byte(content), 0o644))
}

func (s *site) read(path string) string {
	s.Helper()
	content, err := os.ReadFile(path)
	s.must(err)
	return string(content)
}

// shell runs a script in Tor's data directory.
func (s *site) shell(script string) {
	s.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = s.tor.DataDir, append(os.Environ(), "S="+secretFile, "P="+publicFile, "SITE="+s.dir, "TORRC="+s.tor.Torrc)
	tortest.Output(s, cmd)
}

// newKey writes a key folder that belongs to root.
func (s *site) newKey(dir string) string {
	key := onion.GenerateKey()
	s.must(keydir.Create(dir, key))
	return key.Address().String()
}

type result struct {
	provision.Report
	code   int
	stderr string
}

func (s *site) start(args ...string) (cmd *exec.Cmd, wait func() result) {
	var stdout, stderr bytes.Buffer
	cmd = s.command(tortest.Binary(s), append(args, "--json", "-c", s.config)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	s.must(cmd.Start())
	s.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd, func() result {
		_ = cmd.Wait() // the code says how it ended
		r := result{code: cmd.ProcessState.ExitCode(), stderr: stderr.String()}
		if err := json.Unmarshal(stdout.Bytes(), &r.Report); err != nil && r.code >= 0 {
			s.Errorf("%v printed %q and %q: %v", args, &stdout, &stderr, err)
		}
		return r
	}
}

// run runs a command that must exit with code and say each of the phrases.
func (s *site) run(code int, command string, phrases ...string) result {
	s.Helper()
	_, wait := s.start(strings.Fields(command)...)
	r := wait()
	s.expect(r.code == code, "%s exited %d, not %d:\n%s%+v", command, r.code, code, r.stderr, r.Report)
	for _, phrase := range phrases {
		s.expect(strings.Contains(r.stderr, phrase), "%s did not say %q:\n%s", command, phrase, r.stderr)
	}
	if r.Services != nil {
		s.expect(r.Warnings != nil && len(r.Warnings) == strings.Count("\n"+r.stderr, "\nwarning: "), "%s has the warnings %q, but said:\n%s", command, r.Warnings, r.stderr)
	}
	return r
}

// apply must change something and leave nothing to do. It returns the first service's address.
func (s *site) apply(phrases ...string) string {
	s.Helper()
	r := s.run(0, "apply", phrases...)
	s.expect(r.Changed, "apply changed nothing")
	s.run(0, "plan --check")
	return r.Services[0].Address
}

// serves checks by the hostname file, which only Tor writes.
func (s *site) serves(name, address string) {
	s.Helper()
	s.expect(s.tor.Running(), "Tor is dead")
	s.expect(s.read(s.path(name, "hostname")) == address+"\n" && s.listed(name), "%s is not served at %s", name, address)
}

func (s *site) listed(name string) bool {
	return strings.Contains(s.read(s.tor.Torrc), s.path(name)+`"`)
}

// snapshot describes every file, but for those that Tor keeps up by itself.
func (s *site) snapshot() string {
	var text strings.Builder
	for _, root := range []string{s.dir, s.tor.Dir} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && path != s.tor.Dir+"/log" && !strings.HasPrefix(path, s.path("state")) {
				var content []byte
				if info.Mode().IsRegular() {
					content, _ = os.ReadFile(path)
				}
				stat := info.Sys().(*syscall.Stat_t)
				fmt.Fprintf(&text, "%s %v %d %d %x\n", path, info.Mode(), stat.Uid, stat.Ino, content)
			}
			return nil
		})
	}
	return text.String()
}

// untouched is run for a command that must write nothing and reload nothing.
func (s *site) untouched(code int, command string, phrases ...string) result {
	s.Helper()
	before, reloads := s.snapshot(), s.tor.Reloads()
	r := s.run(code, command, phrases...)
	s.expect(s.snapshot() == before && s.tor.Reloads() == reloads && s.tor.Running(), "%s touched the host", command)
	return r
}
