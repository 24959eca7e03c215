package configfile

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/clientauth"
)

func withSetting(line string) string { return line + "\nservices: []\n" }

func withTorOptions(options string) string {
	return withSetting("tor: {manager: private, options: " + options + "}")
}

type badFile struct{ text, want string }

// malformed files are refused by the schema too.
var malformed = []badFile{
	{"just text", `1: this is no onionctl configuration`},
	{"version: 1", `1: the key 'services' is missing`},
	{"services:", `1: services is empty`},
	{"services:\n  blog: {ports: 80}", `2: services must be a list`},
	{"services: [blog]", `1: a service must be a mapping`},
	{"services: [{ports: 80}]", `1: this service has no name`},
	{"services: [{name: a}]", `1: this service has no ports`},
	{"services: [{name: ../a, ports: 80}]", `1: the name "../a" is no plain folder name`},
	{"services: [{name: .a, ports: 80}]", `1: .*no plain folder name`},
	{"services: [{name: a b, ports: 80}]", `1: .*no plain folder name`},
	{withSetting("version: 2"), `1: version "2" is unknown`},
	{withSetting("colour:"), `1: unknown key "colour" in the file; the keys there are`},
	{withSetting("Tor: {}"), `1: unknown key "Tor".*did you mean "tor"`},
	{withSetting("tor.user: x"), `1: unknown key "tor.user"`},
	{withSetting("tor: private"), `1: tor must be a mapping`},
	{withSetting("tor: {manager: docker}"), `1: .*choose one of systemd, control, private`},
	{withSetting("tor: {instance: a/b}"), `1: .*letters and digits only`},
	{withSetting("tor: {offline: maybe}"), `1: .*true or false`},
	{withSetting("tor: {torrc: null}"), `1: tor.torrc is empty`},
	{withSetting("search: {timeout: 30}"), `1: .*with a unit`},
	{withSetting("search: {timeout: -1h}"), `1: .*with a unit`},
	{withSetting("search: {threads: 4097}"), `1: .*from 0 to 4096`},
	{withSetting("search: {devices: []}"), `1: search.devices is empty`},
	{withSetting("search: {devices: [-1]}"), `1: a GPU in search.devices`},
	{withSetting("search: {gpu_memory: 256}"), `1: .*as in 256MiB`},
	{withService("prefx: a"), `4: unknown key "prefx".*did you mean "prefix"`},
	{withService("prefix: b1og"), `4: .*'1' never occurs.*try l or i`},
	{withService("prefix: ''"), `4: prefix is empty`},
	{withService("prefix: []"), `4: the list of prefixes is empty`},
	{withService("prefix: a, b"), `4: .*as a list`},
	{withService("prefix: [a-f]"), `4: .*quote a pattern`},
	{withService("prefix: [[ab]]"), `4: .*quote a pattern`},
	{withService("prefix: " + strings.Repeat("a", 50)), `4: .*limit of 49`},
	{withService("state: gone"), `4: .*present, absent`},
	{withService("clients: []"), `4: clients is empty`},
	{withService("clients:"), `4: clients is empty`},
	{withService("clients: all"), `4: clients must be 'none' or a list`},
	{withService("clients: [{name: a}]"), `4: this client has no key`},
	{withService("clients: [{name: a, key: AAAA}]"), `4: .*52 characters`},
	{withService("clients: [{name: a/b, key: '" + aliceKey + "'}]"), `4: .*no plain folder name`},
	{withService("options: {SocksPort: 0}"), `4: .*no per-service option`},
	{withService("options: {HiddenServiceDir: /x}"), `4: HiddenServiceDir is set by onionctl`},
	{withService("options: {HiddenServicePort: 22}"), `4: HiddenServicePort is set by onionctl`},
	{withService("options: {HiddenServiceSingleHopMode: 1}"), `4: .*applies to the whole Tor`},
	{withService("options: {HiddenServiceAuthorizeClient: basic a}"), `4: .*version 2`},
	{withService("options: {HiddenServiceVersion: 2}"), `4: .*version 2`},
	{withService("options: {HiddenServiceNumIntroductionPoints: 21}"), `4: .*from 3 to 20`},
	{withPorts("[]"), `3: ports is empty`},
	{withPorts(""), `3: ports is empty`},
	{withPorts("[0]"), `3: .*from 1 to 65535`},
	{withPorts("[65616]"), `3: .*from 1 to 65535`},
	{withPorts("[80.9]"), `3: .*from 1 to 65535`},
	{withPorts("[-1]"), `3: .*from 1 to 65535`},
	{withPorts("[true]"), `3: .*from 1 to 65535`},
	{withPorts("80,443"), `3: .*as a list`},
	{withPorts("[127.0.0.1:80]"), `3: .*comes first`},
}

// senseless files need the parser to refuse them.
var senseless = []badFile{
	{"", ` the configuration is empty`},
	{"# services: []\n", ` the configuration is empty`},
	{"services: []\n---\nservices: []\n", `2: a second YAML document`},
	{"services: []\n---\n[broken\n", `\d: a second YAML document`},
	{"services: []\nservices: []", `2: .*already set on line 1`},
	{"services: []\nServices: []", `2: .*already set on line 1`},
	{"services:\n\t- name: a", `2: .*not tabs`},
	{"services:\n  - name: a\n   ports: 80", `3: bad YAML near this line`},
	{"services:\n  - name: a\n    ports: 80\n  - name: b\n   ports: 81\n  - name: c\n    ports: 82\n", `5: bad YAML near this line`},
	{"services:\n  - name: a\n    ports: [80\n  - name: b\n    ports: 81\n", `3: bad YAML near this line`},
	{"```yaml\nservices: []\n```", `1: .*backticks`},
	{"services: []\n\x1b", `2: a control character`},
	{withSetting("state_dir: ~/x"), `1: .*not expanded`},
	{withSetting("state_dir: /caf\xe9"), `1: .*save the file as UTF-8`},
	{withSetting("state_dir: !vault x"), `1: .*YAML tag`},
	{withSetting("validate_timeout: 0s"), `1: .*above zero`},
	{withSetting("tor: {control: 127.0.0.1}"), `1: tor.control is unix:PATH or ADDRESS:PORT`},
	{withSetting("tor: {instance: a, unit: b}"), `1: .*keep one`},
	{withSetting("tor: {torrc: /t, include_file: /t}"), `1: .*a file of its own`},
	{withSetting("tor: {offline: true}"), `1: tor.offline needs 'manager: private'`},
	{withSetting("tor: {options: [UseBridges 1]}"), `1: tor.options needs 'manager: private'`},
	{withSetting("tor: {manager: private, torrc: /t}"), `1: tor.torrc does not go with`},
	{withSetting("search: {engine: none}"), `1: .*nothing would search`},
	{withSetting(`search: {workers: ["ssh 'a"]}`), `1: .*close its quotes`},
	{withTorOptions("[hiddenservicedir /x]"), `1: .*cannot go in tor.options`},
	{withTorOptions("[Hidden 1]"), `1: .*cannot go in tor.options`},
	{withTorOptions("[DataD /x]"), `1: onionctl decides DataDirectory`},
	{withTorOptions("{DisableNetwork: 0}"), `1: .*use tor.offline`},
	{withTorOptions(`["%include /x"]`), `1: .*name of a Tor option`},
	{withTorOptions(`["+ControlPort 1"]`), `1: .*name of a Tor option`},
	{withTorOptions(`[__ControlPort 1]`), `1: .*name of a Tor option`},
	{withTorOptions(`["Nickname a\nControlPort 1"]`), `1: .*control character`},
	{withTorOptions(`[UseBridges]`), `1: "UseBridges" is empty`},
	{withService("prefix:"), `4: prefix is empty`},
	{withService("prefix: ~"), `4: prefix is empty`},
	{withService("prefix: 0o27"), `4: .*'0' never occurs.*try o`},
	{withService("prefix: 2_3"), `4: .*'_' never occurs`},
	{withService("prefix: 2024-05-06"), `4: .*'0' never occurs`},
	{withService("prefix: [a-f]log"), `4: .*quote a pattern`},
	{withService("prefix: [ab, c?d]"), `4: .*quote a pattern`},
	{withService("prefix: [ab, c[de]]"), `4: .*quote a pattern`},
	{withService("prefix: [?log]"), `4: .*quote a pattern`},
	{withService("prefix:\n      - [a-f]log"), `5: .*quote a pattern`},
	{withService("prefix: ?"), `4: .*quote a pattern`},
	{withService(`dir: "/a\nHiddenServicePort 22"`), `4: dir holds a control character`},
	{withService(`options: {HiddenServiceOfTomorrow: "a\rb"}`), `4: .*control character`},
	{withService("options: {HiddenServiceD: /x}"), `4: unknown option.*HiddenServiceDir`},
	{withService("options: {HiddenServicePoWDefenceEnabled: 1}"), `4: .*did you mean HiddenServicePoWDefensesEnabled`},
	{withService("options: {HiddenServiceMaxStreams: 1, hiddenservicemaxstreams: 2}"), `4: .*already set`},
	{withService("clients: [{name: a, key: " + strings.Repeat("A", 52) + "}]"), `4: .*low order`},
	{withService("clients: [{name: a, key: '" + aliceKey + "'}, {name: b, key: '" + strings.ToLower(aliceKey) + "'}]"), `4: .*same key`},
	{withService("clients: [{name: a, key: '" + aliceKey + "'}, {name: a, key: '" + bobKey + "'}]"), `4: .*also named "a"`},
	{withPorts("[80:65536]"), `3: .*from 1 to 65535`},
	{withPorts(`["80:"]`), `3: .*from 1 to 65535`},
	{withPorts("[80:web:8080]"), `3: .*"web" is no IP address`},
	{withPorts(`["80:::1:8080"]`), `3: .*in brackets`},
	{withPorts("[80:[::1]:8080]"), `3: .*quote a port`},
	{withPorts("[[::1]:80]"), `3: .*quote a port`},
	{withPorts("[80:/run/a.sock]"), `3: .*write unix:`},
	{withPorts("[80:unix:/" + strings.Repeat("a", 107) + "]"), `3: .*can have 107 bytes`},
	{withPorts(`["80:unix:/a\nb"]`), `3: .*control character`},
	{withPorts("[80, 80:80]"), `3: .*listed twice`},
	{withService("") + "  - {name: A, ports: 80}", `5: the service on line 2 is also named "A"`},
	{withService("dir: /x") + "  - {name: b, ports: 80, dir: /y/../x/}", `5: .*one directory`},
	{withService("dir: /d/b") + "  - {name: b, ports: 80}\ntor: {data_dir: /d}", `5: .*one directory`},
	{withService("dir: /x/in") + "  - {name: b, ports: 80, dir: /x}", `4: .*lies inside`},
	{withService("dir: /d") + "tor: {data_dir: /d}", `4: .*Tor's data directory`},
	{withService("dir: /s/keys/a") + "state_dir: /s", `4: .*overlaps the key vault`},
	{withService("dir: /d/lock") + "tor: {data_dir: /d}", `4: Tor keeps its own "lock"`},
	{"services: [{name: keys, ports: 80}]", `1: Tor keeps its own "keys".*'dir:'`},
	{"services: [{name: cached-microdescs.new, ports: 80}]", `1: Tor keeps its own`},
}

func TestEachFaultIsNamedOnceWithItsLine(t *testing.T) {
	for _, c := range append(malformed, senseless...) {
		_, err := parse(c.text)
		if err == nil || !regexp.MustCompile(`^c\.yaml:`+c.want+`.*$`).MatchString(err.Error()) {
			t.Errorf("%q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestEveryFaultAtOnceInOrder(t *testing.T) {
	_, err := parse("services:\n  - name: a/b\n    ports: [0]\n    prefix: t0r\nsearch: {engine: gpu}\ncolour: red\n")
	equal(t, "lines", regexp.MustCompile(`(?m)^c\.yaml:\d`).FindAllString(fmt.Sprint(err), -1),
		[]string{"c.yaml:2", "c.yaml:3", "c.yaml:4", "c.yaml:5", "c.yaml:6"})
}

func TestTorsNameIsFreeWithADir(t *testing.T) {
	equal(t, "dir", mustParse(t, "services: [{name: keys, dir: /srv/keys, ports: 80}]").Services[0].Dir, "/srv/keys")
}

// Tor 0.4.9 built descriptors for 368 clients at three points and 352 at four, and none for 16 more.
func TestClientLimit(t *testing.T) {
	var clients []string
	for i := range 369 {
		key, _, err := clientauth.Generate()
		if err != nil {
			t.Fatal(err)
		}
		clients = append(clients, fmt.Sprintf("{name: c%d, key: %q}", i, key))
	}
	for points, limit := range map[int]int{3: 368, 4: 352, 10: 272, 20: 112} {
		file := func(n int) string {
			return withService(fmt.Sprintf("clients: [%s]\n    options: {%s: %d}", strings.Join(clients[:n], ", "), introPointsOption, points))
		}
		equal(t, "clients", len(mustParse(t, file(limit)).Services[0].Clients), limit)
		_, err := parse(file(limit + 1))
		refused(t, err, fmt.Sprint("descriptor holds ", limit))
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	_, private, err := clientauth.Generate()
	if err != nil {
		t.Fatal(err)
	}
	bare := strings.TrimPrefix(private, "descriptor:x25519:")
	inBase64 := base64.StdEncoding.EncodeToString([]byte("thirty-two bytes of a secret key"))
	for pasted, secret := range map[string]string{
		bare: bare, private: bare, strings.Repeat("a", 56) + ":" + private: bare, inBase64: inBase64, "ED25519-V3:" + inBase64: inBase64,
	} {
		for _, form := range []string{
			"%s", "%s: x", "services: *%s", "== ed25519v1-secret: type0 ==\x00\x00\x00%s", "-----BEGIN PRIVATE KEY-----\n%s\n",
			withService("clients: [{name: a, key: '%s'}]"), withService("clients: ['%s']"), withService("clients: [{a: '%s'}]"),
			withService("clients: {a: '%s'}"), withService("clients: %s"), withService("prefix: %s"), withService("prefix: a,%s"),
			withService("state: %s"), withService("options: {'%s': 1}"), withService("options: {HiddenServiceMaxStreams: '%s'}"),
			withPorts("%s"), withPorts("80:%s"), withSetting("tor: {control: '%s'}"), withSetting("tor: {control_password: '%s'}"),
			withSetting("validate_timeout: %s"), withSetting("search: {gpu_memory: '%s'}"), "services: [{name: '%s!'}]",
		} {
			_, err := parse(fmt.Sprintf(form, pasted))
			if err == nil || strings.Contains(strings.ToLower(err.Error()), strings.ToLower(secret[2:12])) {
				t.Errorf("%s in %q: %v", pasted, form, err)
			}
		}
	}
}

func TestDescribeHidesProxyPasswords(t *testing.T) {
	shown, err := json.Marshal(Describe(mustParse(t, withTorOptions(
		"[Socks5ProxyPassword hunter2, HTTPSProxyAuthenticator u:hunter2, Socks5Proxy 192.0.2.1:1080]"))))
	if err != nil || strings.Contains(string(shown), "hunter2") || !strings.Contains(string(shown), "192.0.2.1:1080") {
		t.Errorf("%s, %v", shown, err)
	}
}
