package configfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
)

// The public keys of RFC 7748, section 6.1.
const (
	aliceKey = "descriptor:x25519:QUQPACMJGCTVI5ELPXOLIPXXLIG36OQNEY4BV5HLUSUY5KU3JZVA"
	bobKey   = "descriptor:x25519:32PNW7L3PXA3JU23MHBOZZBVG47YGQ6ILN4GOTNN7R7BI34IFNHQ"
)

const everyKey = `# café
version: 1
state_dir: state
validate: reachable
validate_timeout: 90s
tor:
  manager: systemd
  unit: tor@web
  torrc: /etc/tor/torrc
  defaults_torrc: /usr/share/tor/defaults
  data_dir: /var/lib/tor/
  user: debian-tor
  control: unix:/run/tor/control
  control_password_file: ../password
  include_file: /etc/tor/onions.conf
  offline: no
search:
  engine: cuda
  threads: 3
  devices: [2, 0]
  gpu_memory: 1.5GiB
  timeout: 6h
  workers: [ssh gpu1 onionctl worker]
  worker_user: search
services:
  - name: My.Blog
    dir: /srv/blog/
    prefix: [Blog, "b[a-f]?"]
    ports: [80:8080, 443:unix:/run/blog.sock]
    import: keys/blog
    clients:
      - {name: laptop, key: "` + aliceKey + `"}
    options: {hiddenServicePoWDefensesEnabled: true, HiddenServiceOfTomorrow: a b}
  - {name: old, state: absent, clients: none}
`

// parse reads text as the file /etc/onionctl/c.yaml.
func parse(text string, args ...string) (*config.Config, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return newReader("c.yaml", "/etc/onionctl/c.yaml").read([]byte(text), flags)
}

func mustParse(t *testing.T, text string, args ...string) *config.Config {
	t.Helper()
	cfg, err := parse(text, args...)
	if err != nil {
		t.Fatalf("%v\nin:\n%.2000s", err, text)
	}
	return cfg
}

// withService returns a file whose fourth line is the given one of a service.
func withService(line string) string {
	return "services:\n  - name: a\n    ports: [80]\n    " + line + "\n"
}

func withPorts(ports string) string { return "services:\n  - name: a\n    ports: " + ports + "\n" }

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %.500v, want one with %q", err, want)
	}
}

func TestEveryKey(t *testing.T) {
	got := mustParse(t, everyKey)
	equal(t, "the client's key", got.Services[0].Clients[0].Key.String(), aliceKey)
	equal(t, "the configuration", got, &config.Config{
		Path: "/etc/onionctl/c.yaml", StateDir: "/etc/onionctl/state",
		Validate: config.Reachable, ValidateTimeout: 90 * time.Second,
		Tor: config.Tor{
			Manager: config.Systemd, Unit: "tor@web.service", Torrc: "/etc/tor/torrc", DefaultsTorrc: "/usr/share/tor/defaults",
			DataDir: "/var/lib/tor", User: "debian-tor", Control: config.Endpoint{Network: "unix", Address: "/run/tor/control"},
			ControlPasswordFile: "/etc/password", IncludeFile: "/etc/tor/onions.conf",
		},
		Search: config.Search{
			Engine: "cuda", Threads: 3, Devices: []int{0, 2}, GPUMemory: 1536 << 20, Timeout: 6 * time.Hour,
			Workers: []string{"ssh gpu1 onionctl worker"}, WorkerUser: "search",
		},
		Services: []config.Service{{
			Name: "My.Blog", Dir: "/srv/blog", Prefixes: []string{"blog", "b[a-f]?"}, Import: "/etc/onionctl/keys/blog",
			Ports: []config.Port{
				{Virtual: 80, Target: config.Endpoint{Network: "tcp", Address: "127.0.0.1:8080"}},
				{Virtual: 443, Target: config.Endpoint{Network: "unix", Address: "/run/blog.sock"}},
			},
			Clients: []config.Client{{Name: "laptop", Key: got.Services[0].Clients[0].Key}},
			Options: []config.Option{{Name: "HiddenServicePoWDefensesEnabled", Value: "1"}, {Name: "HiddenServiceOfTomorrow", Value: "a b"}},
		}, {Name: "old", Absent: true, Public: true}},
	})
}

func TestDefaults(t *testing.T) {
	got := mustParse(t, "tor:\nsearch:\nstate_dir: /s\nservices: []")
	equal(t, "the configuration", got, &config.Config{
		Path: "/etc/onionctl/c.yaml", StateDir: "/s", Search: config.Search{Engine: "auto"},
		Validate: config.Published, ValidateTimeout: 5 * time.Minute,
	})
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + everyKey,
		"CRLF":             strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":           utf16,
		"Latin-1 comment":  strings.Replace(everyKey, "é", "\xe9", 1),
		"trailing spaces":  strings.ReplaceAll(everyKey, "\n", "  \n"),
		"no final newline": strings.TrimSpace(everyKey),
		"document markers": "---\n" + everyKey + "...\n",
	} {
		equal(t, name, mustParse(t, text), mustParse(t, everyKey))
	}
}

func TestPrefixIsItsLetters(t *testing.T) {
	for _, prefix := range []string{"2e5", "null", "true", "false", "no", "on", "234567", strings.Repeat("7", 23), "b?", "b[a-f]"} {
		merged := "x-base: &base\n  prefix: " + prefix + "\nservices:\n  - {<<: *base, name: a, ports: 80}"
		for _, text := range []string{withService("prefix: " + prefix), merged} {
			equal(t, text, mustParse(t, text).Services[0].Prefixes, []string{prefix})
		}
	}
	equal(t, "a pasted prefix", mustParse(t, withService(`prefix: " Blog.onion "`)).Services[0].Prefixes, []string{"blog"})
}

func TestMergeKeys(t *testing.T) {
	service := mustParse(t, `
x-a: &a {prefix: first, dir: /a}
x-b: &b {prefix: second, ports: &ports [22]}
services: [{dir: /own, <<: [*a, *b], name: x}]`).Services[0]
	equal(t, "the service", []any{service.Dir, service.Prefixes[0], service.Ports[0].Virtual}, []any{"/own", "first", uint16(22)})
}

func TestTorOptions(t *testing.T) {
	want := []config.Option{{Name: "UseBridges", Value: "1"}, {Name: "Bridge", Value: "192.0.2.1:1 AB"}, {Name: "Bridge", Value: "192.0.2.2:1"}}
	for _, options := range []string{
		"[UseBridges 1, Bridge 192.0.2.1:1 AB, Bridge  192.0.2.2:1]",
		"{UseBridges: true, Bridge: [192.0.2.1:1 AB, 192.0.2.2:1]}",
		"[UseBridges: 1, Bridge: 192.0.2.1:1 AB, Bridge 192.0.2.2:1]",
	} {
		equal(t, options, mustParse(t, "services: []\ntor: {manager: private, options: "+options+"}").Tor.Options, want)
	}
}

func TestLayers(t *testing.T) {
	t.Chdir("/usr")
	t.Setenv("ONIONCTL_SEARCH_ENGINE", "cpu")
	t.Setenv("ONIONCTL_SEARCH_THREADS", "5")
	t.Setenv("ONIONCTL_SEARCH_DEVICES", "1, 3")
	t.Setenv("ONIONCTL_SEARCH_TIMEOUT", "")
	t.Setenv("ONIONCTL_SEARCH_WORKERS", "evil")
	t.Setenv("ONIONCTL_SEARCH_WORKER_USER", "root")
	t.Setenv("ONIONCTL_STATE_DIR", "here")
	cfg := mustParse(t, everyKey, "--threads=7")
	equal(t, "search", cfg.Search, config.Search{
		Engine: "cpu", Threads: 7, Devices: []int{1, 3}, GPUMemory: 1536 << 20, Timeout: 6 * time.Hour,
		Workers: []string{"ssh gpu1 onionctl worker"}, WorkerUser: "search",
	})
	equal(t, "state_dir", cfg.StateDir, "/usr/here")
	equal(t, "settings that only the environment has", mustParse(t, "services: []").Search,
		config.Search{Engine: "cpu", Threads: 5, Devices: []int{1, 3}})
	equal(t, "workers", mustParse(t, everyKey, "--worker", `a "b,c"`, "--worker", "d").Search.Workers, []string{`a "b,c"`, "d"})
	equal(t, "workers turned off", mustParse(t, everyKey, "--worker=").Search.Workers, []string(nil))

	t.Setenv("ONIONCTL_VALIDATE", "soon")
	_, err := parse("search: {threads: many}\nservices: []", "--devices=0,x", "--threads=1", "--worker='")
	for _, want := range []string{"ONIONCTL_VALIDATE: validate cannot", "--devices: a GPU", "--worker: this command", "c.yaml:1: search.threads"} {
		refused(t, err, want)
	}
}

func TestDefaultStateDir(t *testing.T) {
	for want, tors := range map[string][]config.Tor{
		"":                              {{}, {Instance: "default"}, {Unit: "tor.service"}, {Unit: "tor@default.service"}, {Torrc: "/etc/tor/torrc"}},
		"/instances/keys":               {{Instance: "keys"}, {Unit: "tor@keys.service"}, {Torrc: "/etc/tor/instances/keys/torrc"}},
		"/instances/my.service":         {{Unit: "my.service"}},
		"/instances/private-tor":        {{Manager: config.Private}},
		"/instances/torrc-4fee051e1ed8": {{Torrc: "/opt/torrc"}},
	} {
		for _, tor := range tors {
			got, _ := defaultStateDir(tor, 0)
			equal(t, fmt.Sprint(tor), got, "/var/lib/onionctl"+want)
		}
	}
	t.Setenv("HOME", "/home/u")
	for xdg, want := range map[string]string{"/x": "/x/onionctl", "": "/home/u/.local/state/onionctl", "x": "/home/u/.local/state/onionctl"} {
		t.Setenv("XDG_STATE_HOME", xdg)
		got, _ := defaultStateDir(config.Tor{}, 1000)
		equal(t, "XDG_STATE_HOME="+xdg, got, want)
	}
	t.Setenv("HOME", "")
	t.Setenv("XDG_STATE_HOME", "")
	_, err := defaultStateDir(config.Tor{}, 1000)
	refused(t, err, "set state_dir")
}

func writeFile(t *testing.T, text string, mode os.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "no-extension")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(path, mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRootRunsNoCommandThatOthersCouldWrite(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const workers, plugin = "search: {workers: [w]}\nservices: []", "tor: {manager: private, options: [ClientTransportP x exec /x]}\nservices: []"
	for _, c := range []struct {
		text  string
		mode  os.FileMode
		owner int
		want  string
	}{
		{workers, 0o644, 0, ""},
		{"services: []", 0o666, 1, ""},
		{workers, 0o664, 0, "has mode 0664"},
		{workers, 0o646, 0, "has mode 0646"},
		{workers, 0o600, 1, "belongs to user 1"},
		{plugin, 0o666, 0, "no transport plugin"},
	} {
		path := writeFile(t, c.text, c.mode)
		if err := os.Chown(path, c.owner, 0); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, nil); c.want != "" {
			refused(t, err, c.want)
		} else if err != nil {
			t.Error(err)
		}
	}
}

func manyServices(n int) string {
	var text strings.Builder
	text.WriteString("services:\n")
	for i := range n {
		fmt.Fprintf(&text, "  - {name: s%d, prefix: abc, ports: [80:8080]}\n", i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	equal(t, "services", len(mustParse(t, manyServices(maxServices)).Services), maxServices)
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, want := range map[string]string{
		manyServices(maxServices + 1):                                 "limit of 10000",
		strings.Repeat("#", maxFileSize+1):                            "limit of 4 MiB",
		bomb + "services: *a29":                                       "limit of 1000000 values",
		"services: &s [*s]":                                           "an anchor holds itself",
		"tor: &t {<<: *t}":                                            "an anchor holds itself",
		withService("dir: " + strings.Repeat("a", 4001)):              "limit of 4000 bytes",
		withService("prefix: [" + strings.Repeat("a,", 250001) + "]"): "limit of 250000",
		"services: [" + strings.Repeat("x,\n", 250) + "]":             "and 50 more errors",
	} {
		_, err := Load(writeFile(t, text, 0o600), nil)
		refused(t, err, want)
		equal(t, "the exit status", exit.CodeOf(err), exit.Usage)
	}
}

func BenchmarkThousandServices(b *testing.B) {
	text := manyServices(1000)
	for b.Loop() {
		if _, err := parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
