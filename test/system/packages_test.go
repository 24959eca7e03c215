//go:build linux

package system

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

func TestPackages(t *testing.T) {
	t.Parallel()
	first, all := dist(t), makePackages(t)
	deb, rpm := only(t, first, "*.deb"), only(t, first, "*.rpm")

	t.Run("a second build gives the same bytes", func(t *testing.T) {
		for _, path := range []string{deb, rpm, only(t, first, "*.tar.gz")} {
			name := filepath.Base(path)
			equal(t, name+" is the same", readFile(t, path) == readFile(t, filepath.Join(all, name)), true)
		}
	})
	t.Run("checksums", func(t *testing.T) {
		sums := exec.Command("sha256sum", "--check", "SHA256SUMS")
		sums.Dir = all
		equal(t, "files checked", len(strings.Split(tortest.Output(t, sums), "\n")), 6)
	})
	t.Run("architectures", func(t *testing.T) {
		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			binary, err := elf.Open(filepath.Join(unpack(t, only(t, all, "*_"+arch+".deb")), "usr/bin/onionctl"))
			if err != nil {
				t.Fatal(err)
			}
			defer binary.Close()
			equal(t, arch, binary.Machine, machine)
		}
	})
	t.Run("relations", func(t *testing.T) {
		equal(t, "the deb's", tortest.Output(t, exec.Command("dpkg-deb", "--field", deb, "Depends", "Recommends")),
			"Depends: libc6\nRecommends: tor")
		equal(t, "the rpm's", tortest.Output(t, exec.Command("rpm", "--query", "--package", "--recommends", rpm)), "tor")
		contains(t, "the rpm's", tortest.Output(t, exec.Command("rpm", "--query", "--package", "--requires", rpm)), "glibc")
	})
	t.Run("linters", func(t *testing.T) {
		tortest.Output(t, exec.Command("lintian", "--fail-on=error", only(t, all, "*_amd64.deb"), only(t, all, "*_arm64.deb")))
		tortest.Output(t, exec.Command("rpmlint", "--config", filepath.Join(tortest.Checkout(t), "packaging/rpm/rpmlint.toml"),
			only(t, all, "*.x86_64.rpm"), only(t, all, "*.aarch64.rpm")))
	})

	usr := filepath.Join(unpack(t, deb), "usr")
	t.Run("each linked module has its notice", func(t *testing.T) {
		info, err := buildinfo.ReadFile(filepath.Join(usr, "bin/onionctl"))
		if err != nil || len(info.Deps) == 0 {
			t.Fatalf("no modules: %v", err)
		}
		notices := readFile(t, filepath.Join(usr, "share/doc/onionctl/NOTICES"))
		for _, module := range info.Deps {
			contains(t, "NOTICES", notices, module.Path+" "+module.Version)
		}
	})
	t.Run("man pages", func(t *testing.T) {
		page := func(name string) string {
			return tortest.Output(t, exec.Command("man", "--no-hyphenation", "--no-justification", "-l", filepath.Join(usr, "share/man", name)))
		}
		commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(
			tortest.Output(t, exec.Command(filepath.Join(usr, "bin/onionctl"), "--help")), -1)
		equal(t, "commands found", len(commands) > 10, true)
		manual := page("man1/onionctl.1.gz")
		for _, command := range commands {
			if command[1] != "help" {
				contains(t, "onionctl(1)", manual, "onionctl "+command[1])
			}
		}
		contains(t, "onionctl(1)", manual, "--engine", "EXIT STATUS")
		contains(t, "onionctl.yaml(5)", page("man5/onionctl.yaml.5.gz"), "validate_timeout", "search.worker_user")
	})
	t.Run("the configuration is valid, with its comments switched on too", func(t *testing.T) {
		shipped := readFile(t, filepath.Join(usr, "../etc/onionctl/onionctl.yaml"))
		edited := regexp.MustCompile(`(?m)^(services: \[\]|#([a-z]|  - |    \w|  \w))`).ReplaceAllString(shipped, "$2")
		for content, want := range map[string]string{shipped: "0 services", edited: "1 service"} {
			path := filepath.Join(t.TempDir(), "onionctl.yaml")
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			contains(t, "check", tortest.Output(t, exec.Command(filepath.Join(usr, "bin/onionctl"), "check", "-c", path)), want)
		}
	})
}

func unpack(t *testing.T, deb string) string {
	t.Helper()
	dir := tortest.Dir(t)
	tortest.Output(t, exec.Command("dpkg-deb", "--extract", deb, dir))
	return dir
}

func TestRPMInAScratchRoot(t *testing.T) {
	t.Parallel()
	host := tortest.Boot(t, nil)
	host.CopyIn(t, only(t, dist(t), "*.rpm"), "/srv/onionctl.rpm")
	// An empty root has neither the dependencies nor a shell for the scripts.
	host.Run(t, "rpm", "--root=/srv/scratch", "--install", "--nodeps", "--noscripts", "/srv/onionctl.rpm")
	contains(t, "version", host.Run(t, "/srv/scratch/usr/bin/onionctl", "version"), "linux/"+runtime.GOARCH)
	contains(t, "search", host.Run(t, "/srv/scratch/usr/bin/onionctl", "search", "-o", "/srv/keys", "rp"), ".onion")
}

func TestRPMScripts(t *testing.T) {
	t.Parallel()
	host := tortest.Boot(t, nil)
	host.CopyIn(t, only(t, dist(t), "*.rpm"), "/srv/onionctl.rpm")
	host.Run(t, "rpm", "--install", "--nodeps", "/srv/onionctl.rpm")
	equal(t, "the timer", property(t, host, "onionctl.timer", "UnitFileState"), "enabled")
	equal(t, "the timer", property(t, host, "onionctl.timer", "ActiveState"), "inactive")

	host.WriteFile(t, configPath, offlineConfig("{name: blog, ports: [80]}"))
	host.Run(t, "rpm", "--upgrade", "--force", "--nodeps", "/srv/onionctl.rpm")
	host.Run(t, "systemctl", "start", "onionctl")
	host.Run(t, "rpm", "--erase", "onionctl")
	host.Shell(t, `test ! -L /etc/systemd/system/timers.target.wants/onionctl.timer
		cmp /var/lib/{tor,onionctl/keys}/blog/hs_ed25519_secret_key`)
}

func TestMakeInstall(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "a root")
	runMake(t, "install", "DESTDIR="+root, "PREFIX=/opt/onion")
	only(t, root, "*")
	prefix := filepath.Join(root, "opt/onion")
	contains(t, "version", tortest.Output(t, exec.Command(filepath.Join(prefix, "bin/onionctl"), "version")), "onionctl")
	contains(t, "the unit", readFile(t, filepath.Join(prefix, "lib/systemd/system/onionctl.service")),
		"ExecStart=/opt/onion/bin/onionctl apply", " /opt/onion/share/onionctl/onionctl.yaml")
	for _, file := range []string{"onionctl/onionctl.schema.json", "man/man1/onionctl.1.gz", "bash-completion/completions/onionctl"} {
		only(t, filepath.Join(prefix, "share"), file)
	}
}
