package torconf

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// tree holds files by relative name. In their content, "@" stands for the root.
type tree map[string]string

// write puts the files under root, with an empty "defaults" unless one is given.
func (files tree) write(t failer, root string) Source {
	t.Helper()
	put := func(name, content string) {
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(strings.ReplaceAll(content, "@", root)), 0o600))
	}
	put("defaults", "")
	for name, content := range files {
		put(name, content)
	}
	return Source{Torrc: root + "/torrc", Defaults: root + "/defaults", WorkDir: root}
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func load(t failer, src Source) *Config {
	t.Helper()
	c, err := Load(src)
	must(t, err)
	return c
}

func needTor(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("tor"); err != nil && os.Getenv("CI") == "" {
		t.Skip("tor is not installed")
	}
}

// runTor has Tor read src and exit, and returns what it printed.
func runTor(t failer, src Source, args ...string) (output string, accepted bool) {
	t.Helper()
	cmd := exec.Command("tor", append([]string{"--defaults-torrc", src.Defaults, "-f", src.Torrc, "--DisableNetwork", "1"}, args...)...)
	cmd.Dir, cmd.Env = src.WorkDir, []string{"HOME=" + src.WorkDir}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatalf("running tor: %v", err)
	}
	return string(bytes.TrimSpace(out)), err == nil
}

// comparedGlobals are the options that view shows besides services.
var comparedGlobals = []string{"ContactInfo", "ControlSocket", "CookieAuthFile", "SocksPort"}

// torsView returns the services and some globals as Tor understands them, in the form of view.
func torsView(t failer, src Source) (lines []string, refusal string) {
	t.Helper()
	dump, accepted := runTor(t, src, "--dump-config", "full")
	if !accepted {
		return nil, "refused: " + dump
	}
	globals := map[string][]string{}
	for line := range strings.SplitSeq(dump, "\n") {
		name, value, _ := strings.Cut(line, " ")
		if strings.HasPrefix(value, `"`) {
			// Go's reader, so that a fault in ours cannot cancel out.
			var err error
			value, err = strconv.Unquote(strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(value))
			must(t, err)
		}
		switch strings.TrimPrefix(name, "HiddenService") {
		case name, "Statistics", "SingleHopMode", "NonAnonymousMode":
			globals[name] = append(globals[name], viewLine(name, value))
		default:
			lines = append(lines, viewLine(name, value))
		}
	}
	for _, name := range comparedGlobals {
		lines = append(lines, globals[name]...)
	}
	return lines, ""
}

func view(c *Config) []string {
	var lines []string
	for _, service := range c.Services {
		for _, s := range service.lines {
			lines = append(lines, viewLine(s.option.name, s.value))
		}
	}
	for _, name := range comparedGlobals {
		for _, setting := range c.Settings(name) {
			lines = append(lines, viewLine(name, setting.Value))
		}
	}
	return lines
}

func viewLine(name, value string) string { return fmt.Sprintf("%s %q", name, value) }
