//go:build linux

package system

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// controller runs the playbook against one host, through SSH.
type controller struct {
	host      *tortest.Container
	dir       string
	variables map[string]any
	printed   string // by all runs
}

func newController(t *testing.T, host *tortest.Container) *controller {
	t.Helper()
	dir := tortest.Dir(t)
	key := filepath.Join(dir, "key")
	tortest.Output(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))
	host.CopyIn(t, key+".pub", "/root/.ssh/authorized_keys")
	host.Run(t, "systemctl", "start", "ssh")
	c := &controller{host: host, dir: dir, variables: map[string]any{
		"ansible_ssh_private_key_file": key,
		"ansible_ssh_common_args":      "-F none -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=" + filepath.Join(dir, "known_hosts"),
		"ansible_python_interpreter":   "/usr/bin/python3",
		"onionctl_package":             only(t, dist(t), "*.deb"),
	}}
	tortest.Output(t, c.command("ansible-galaxy", "collection", "install", filepath.Join(tortest.Checkout(t), "packaging/ansible")))
	return c
}

func (c *controller) command(name string, args ...string) *exec.Cmd {
	cmd := c.host.Namespace.Command(name, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+c.dir, "ANSIBLE_COLLECTIONS_PATH="+c.dir,
		"ANSIBLE_SSH_CONTROL_PATH_DIR="+c.dir, "ANSIBLE_PIPELINING=1")
	return cmd
}

var recap = regexp.MustCompile(`changed=(\d+) +unreachable=0 +failed=(\d+)`)

// play runs the playbook, expects it to end as "changed", "unchanged" or "failed", and returns its output.
func (c *controller) play(t *testing.T, want string, variables map[string]any, flags ...string) string {
	t.Helper()
	maps.Copy(c.variables, variables)
	encoded, err := json.Marshal(c.variables)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(c.dir, "variables.json")
	if err := os.WriteFile(path, encoded, 0o600); err != nil {
		t.Fatal(err)
	}
	args := append([]string{"-vvv", "--diff", "--inventory=127.0.0.1,", "--extra-vars=@" + path, "testdata/playbook.yml"}, flags...)
	printed, _ := c.command("ansible-playbook", args...).CombinedOutput() // the recap says how it went
	c.printed += string(printed)
	got := "changed"
	switch counts := recap.FindStringSubmatch(string(printed)); {
	case counts == nil:
		got = "broken off"
	case counts[2] != "0":
		got = "failed"
	case counts[1] == "0":
		got = "unchanged"
	}
	if got != want {
		t.Fatalf("the play ended as %s, want %s:\n%s", got, want, printed[max(0, len(printed)-8000):])
	}
	return string(printed)
}

func services(list ...map[string]any) map[string]any {
	return map[string]any{"onionctl_services": list}
}

func TestAnsible(t *testing.T) {
	t.Parallel()
	network := tortest.SharedNetwork(t)
	host := tortest.Boot(t, network)
	const password = "a-proxy-password"
	host.Shell(t, `echo "HTTPSProxyAuthenticator user:$1" >>/etc/tor/torrc`, password)
	ansible := newController(t, host)
	files := func() string {
		return host.Shell(t, `shopt -s nullglob
			find /etc/{tor,onionct[l]} /var/{lib,cache}/onionct[l] /var/lib/tor/*/hs_* -printf '%p %m %C@\n'`)
	}
	blog := map[string]any{"name": "blog", "prefix": "ans", "ports": []string{fmt.Sprint("80:", network.Serve(t, page))}}
	wiki := map[string]any{"name": "wiki", "prefix": "w", "ports": []int{80}}

	t.Log("check mode, then twice for real")
	before := files()
	ansible.play(t, "changed", services(blog), "--check")
	equal(t, "the files after check mode", files(), before)
	printed := ansible.play(t, "changed", nil)
	address, life := loaded(t, host)["blog"], torLife(t, host)
	equal(t, "the page", network.Fetch(t, address), page)
	contains(t, "the output", printed, "the blog is at "+address, "+HiddenServiceDir")
	contains(t, "the output", ansible.play(t, "unchanged", nil), "the blog is at "+address)

	t.Log("check mode plans a configuration that is not on the host yet")
	// The later plays are about the module alone.
	ansible.variables["onionctl_package"], ansible.variables["onionctl_install_tor"] = "", false
	before = files()
	contains(t, "the diff", ansible.play(t, "changed", services(blog, wiki), "--check"), "+HiddenServiceDir", "/var/lib/tor/wiki")
	equal(t, "the files after check mode", files(), before)

	t.Log("bad input touches nothing")
	clientKey := strings.Repeat("MFRG", 13)
	pasted := map[string]any{"name": "ssh", "ports": []int{22}, "clients": []any{
		map[string]any{"name": "laptop", "key": strings.TrimSuffix(address, ".onion") + ":descriptor:x25519:" + clientKey}}}
	contains(t, "the error", ansible.play(t, "failed", services(blog, pasted)), "private")
	misread := map[string]any{"name": "ssh", "prefix": false, "ports": []int{1342}}
	contains(t, "the error", ansible.play(t, "failed", services(blog, misread)), "quote the prefix", "quote the port")
	equal(t, "the files after bad input", files(), before)
	equal(t, "Tor", torLife(t, host), life)

	t.Log("a search runs under async")
	maps.Copy(ansible.variables, map[string]any{"onionctl_async": 600, "onionctl_poll": 1, "onionctl_metrics": true})
	printed = ansible.play(t, "changed", services(blog, wiki))
	contains(t, "the output", printed, "ASYNC OK", host.Run(t, "cat", "/var/lib/tor/wiki/hostname"))
	equal(t, "the metrics' timer", property(t, host, "onionctl-status.timer", "ActiveState"), "active")

	t.Log("drift alone is a change")
	host.Run(t, "chmod", "644", "/var/lib/tor/blog/hs_ed25519_secret_key")
	contains(t, "the output", ansible.play(t, "changed", nil, "--check"), "hs_ed25519_secret_key")

	t.Log("a second instance has a file and a timer of its own")
	host.Shell(t, `tor-instance-create second; printf %s "$1" >>/etc/tor/instances/second/torrc`, network.Torrc)
	printed = ansible.play(t, "changed", map[string]any{"onionctl_instance": "second", "onionctl_async": 0})
	contains(t, "the output", printed, "the blog is at "+host.Run(t, "cat", "/var/lib/tor-instances/second/blog/hostname"))
	equal(t, "the instance's timer", property(t, host, "onionctl@second.timer", "UnitFileState"), "enabled")

	secrets := append(spellings(t, host, "/var/lib/tor/blog/hs_ed25519_secret_key"), password, clientKey)
	shown := strings.ToLower(ansible.printed + host.Run(t, "journalctl"))
	for _, secret := range secrets {
		if before, _, found := strings.Cut(shown, strings.ToLower(secret)); found {
			t.Errorf("a secret is in Ansible's output or the journal, after:\n%s", before[max(0, len(before)-1500):])
		}
	}
}

// spellings returns parts of a secret key as they would look in the usual encodings.
func spellings(t *testing.T, host *tortest.Container, path string) []string {
	t.Helper()
	file, err := host.Command("cat", path).Output()
	if err != nil || len(file) != 96 {
		t.Fatalf("read %d bytes: %v", len(file), err)
	}
	scalar := file[32:62]
	return []string{hex.EncodeToString(scalar), base32.StdEncoding.EncodeToString(scalar),
		base64.StdEncoding.EncodeToString(scalar), base64.StdEncoding.EncodeToString(file[33:63])}
}
