//go:build linux

package workers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// startSSH returns a transport to a real sshd that prints a banner and a line of its own first.
func startSSH(t *testing.T) transport {
	tr, dir := transport{ns: tortest.NewNamespace(t)}, tortest.Dir(t)
	for _, name := range []string{"host", "client"} {
		tortest.Output(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, name)))
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	must(t, err)
	for name, content := range map[string]string{
		"banner":      "Authorised use only.\n",
		"known_hosts": "127.0.0.1 " + string(hostKey),
		"sshd_config": `ListenAddress 127.0.0.1
HostKey DIR/host
AuthorizedKeysFile DIR/client.pub
Banner DIR/banner
PidFile none
StrictModes no
UsePAM yes
ForceCommand echo Welcome to gpu1; exec $SSH_ORIGINAL_COMMAND
`,
		"ssh_config": "HostName 127.0.0.1\nIdentityFile DIR/client\nUserKnownHostsFile DIR/known_hosts\nBatchMode yes\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(content, "DIR", dir)), 0o600))
	}
	must(t, os.MkdirAll("/run/sshd", 0o755)) // its unit would have made this
	tr.daemon(t, "/usr/sbin/sshd", "-D", "-e", "-f", filepath.Join(dir, "sshd_config"))
	tr.prefix = fmt.Sprintf("ssh -F %s/ssh_config gpu1", dir)
	tortest.Eventually(t, func() error { return tr.command("sh", "-c", tr.prefix+" true").Run() })
	return tr
}

func TestOpenSSH(t *testing.T) {
	tr := startSSH(t)
	tr.run(t)

	t.Run("ticket", func(t *testing.T) {
		script := `cd "$1" && "$2" ticket --state-dir state abc >job.json &&
			$3 "$2" worker <job.json >result.json 2>&1 && "$2" redeem --state-dir state result.json -o keys`
		address := tortest.Output(t, tr.command("sh", "-c", script, "ticket", t.TempDir(), tortest.Binary(t), tr.prefix))
		if !strings.HasPrefix(address, "abc") {
			t.Errorf("redeemed %q", address)
		}
	})
	t.Run("refused login", func(t *testing.T) {
		refused := transport{ns: tr.ns, prefix: strings.Replace(tr.prefix, "gpu1", "stranger@gpu1", 1)}
		log, err := refused.search(t, "onionctl worker", "-o", t.TempDir(), "abc").CombinedOutput()
		if _, last, _ := strings.Cut(string(log), "nothing is left"); err == nil || !strings.Contains(last, "Permission denied") {
			t.Errorf("got %v:\n%s", err, log)
		}
	})
}
