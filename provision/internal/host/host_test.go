package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListenerAddress(t *testing.T) {
	for value, want := range map[string]string{
		"9051": "127.0.0.1:9051", "localhost:9051": "127.0.0.1:9051", "[::1]:9051 GroupWritable": "[::1]:9051",
		"/run/tor/control GroupWritable": "unix:/run/tor/control", `unix:"/run/a b" WorldWritable`: "unix:/run/a b",
		`unix:"/it\'s\40\xe9"`: "unix:/it's \xe9", "9051\tGroupWritable": "127.0.0.1:9051", `unix:"/a\u00e9"`: "",
		"0": "", "auto": "", "127.0.0.1:auto": "", "": "",
	} {
		if got := listenerAddress(value); got != want {
			t.Errorf("listenerAddress(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestAppArmorWarning(t *testing.T) {
	dir := t.TempDir()
	profile := appArmor{"system_tor", filepath.Join(dir, "enabled"), dir}
	for _, c := range []struct {
		enabled, rules, path string
		warns                bool
	}{
		{"Y\n", "", "/run/blog/http.sock", true},
		{"N\n", "", "/run/blog/http.sock", false},
		{"Y\n", "/run/blog/* rw,", "/run/blog/http.sock", false},
		{"Y\n", "", "/var/lib/tor/http.sock", false},
	} {
		for name, content := range map[string]string{"enabled": c.enabled, "system_tor": c.rules} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := profile.warning(c.path, "rw", "/var/lib/tor/"); strings.Contains(got, c.path+" rw,") != c.warns {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
