//go:build linux

// Package system tests the packages, the units and the Ansible collection on booted Debian hosts.
package system

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

const configPath = "/etc/onionctl/onionctl.yaml"

var built struct {
	sync.Mutex
	dist string
}

// dist returns the folder of "make packages" for this machine's architecture, which is run once.
func dist(t *testing.T) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.dist == "" {
		built.dist = makePackages(t, "ARCHES="+runtime.GOARCH)
	}
	return built.dist
}

// Two makes at once could both install a missing tool.
var making sync.Mutex

func runMake(t *testing.T, args ...string) {
	t.Helper()
	making.Lock()
	defer making.Unlock()
	tortest.Output(t, exec.Command("make", append([]string{"-C", tortest.Checkout(t)}, args...)...))
}

func makePackages(t *testing.T, variables ...string) string {
	t.Helper()
	dir := tortest.Dir(t)
	runMake(t, append([]string{"packages", "DIST=" + dir}, variables...)...)
	return dir
}

// only returns the one file in dir that matches the pattern.
func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(found) != 1 {
		t.Fatalf("want one %s in %s, found %q", pattern, dir, found)
	}
	return found[0]
}

// bootWithPackage boots a host, on the network unless that is nil, and installs the deb.
func bootWithPackage(t *testing.T, network *tortest.Network) *tortest.Container {
	t.Helper()
	host := tortest.Boot(t, network)
	install(t, host, only(t, dist(t), "*.deb"))
	return host
}

func install(t *testing.T, host *tortest.Container, deb string) {
	t.Helper()
	host.CopyIn(t, deb, "/srv/onionctl.deb")
	host.Run(t, "apt-get", "install", "--yes", "/srv/onionctl.deb")
}

// offlineConfig is a configuration for a host without a network, with the services given in flow style.
func offlineConfig(services ...string) string {
	return "validate: loaded\nservices: [" + strings.Join(services, ", ") + "]\n"
}

func property(t *testing.T, host *tortest.Container, unit, name string) string {
	t.Helper()
	return host.Run(t, "systemctl", "show", "--value", "--property="+name, unit)
}

// journal returns what a unit has logged since the last boot.
func journal(t *testing.T, host *tortest.Container, unit string, options ...string) string {
	t.Helper()
	return host.Shell(t, `journalctl --sync; journalctl --boot --output=cat --unit="$@"`, append([]string{unit}, options...)...)
}

// torLife changes when the main Tor is reloaded or restarted.
func torLife(t *testing.T, host *tortest.Container) string {
	t.Helper()
	return fmt.Sprintf("process %s after %d reloads", property(t, host, mainTor, "MainPID"), reloads(t, host))
}

func reloads(t *testing.T, host *tortest.Container) int {
	t.Helper()
	return strings.Count(journal(t, host, mainTor), "Received reload signal")
}

// loaded returns the addresses, by name, of the services that the running Tor has loaded.
func loaded(t *testing.T, host *tortest.Container) map[string]string {
	t.Helper()
	// The exit status is 3 if any service is not there, which some tests intend.
	printed, _ := host.Command("onionctl", "status", "--json", "--validate=loaded").Output()
	var status struct {
		Services []struct{ Name, Address, Level string }
	}
	if err := json.Unmarshal(printed, &status); err != nil || len(status.Services) == 0 {
		t.Fatalf("status printed %s (%v)", printed, err)
	}
	addresses := map[string]string{}
	for _, service := range status.Services {
		if service.Level != "missing" && service.Level != "configured" {
			addresses[service.Name] = service.Address
		}
	}
	return addresses
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// awaitProperty waits until a unit's property holds the text.
func awaitProperty(t *testing.T, host *tortest.Container, unit, name, part string) {
	t.Helper()
	tortest.Eventually(t, func() error {
		if value := property(t, host, unit, name); !strings.Contains(value, part) {
			return fmt.Errorf("%s of %s is %q, without %q", name, unit, value, part)
		}
		return nil
	})
}
