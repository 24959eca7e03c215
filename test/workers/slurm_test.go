//go:build linux && slurm

package workers

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
)

// The node's two GPUs exist in name only, so that the manual's commands can be run as they stand.
const slurmConf = `ClusterName=test
SlurmctldHost=HOST(127.0.0.1)
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=HOST NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
`

func startSlurm(t *testing.T) transport {
	dir := tortest.Dir(t)
	tr := transport{ns: tortest.NewNamespace(t), environment: []string{"SLURM_CONF=" + dir + "/slurm.conf"}, prefix: "srun --gpus=1"}
	// Slurm resolves with AI_ADDRCONFIG, for which 127.0.0.1 alone is no IPv4 at all.
	tortest.Output(t, tr.command("ip", "address", "add", "127.0.0.2/8", "dev", "lo"))
	host, err := os.Hostname()
	must(t, err)
	host, _, _ = strings.Cut(host, ".")
	for name, content := range map[string]string{
		"munge.key":  rand.Text() + rand.Text(),
		"slurm.conf": strings.NewReplacer("DIR", dir, "HOST", host).Replace(slurmConf),
		"gres.conf":  "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	tr.daemon(t, "munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	tortest.Eventually(t, func() error { return tr.command("munge", "--socket="+dir+"/munge.socket", "--no-input").Run() })
	tr.daemon(t, "slurmctld", "-D")
	tr.daemon(t, "slurmd", "-D")
	tr.awaitOutput(t, "idle", "sinfo", "--noheader", "--format=%T")
	return tr
}

func (tr transport) awaitOutput(t *testing.T, want, name string, args ...string) {
	t.Helper()
	tortest.Eventually(t, func() error {
		if got, err := tr.command(name, args...).CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			return fmt.Errorf("%s printed %q, want %q (%w)", name, got, want, err)
		}
		return nil
	})
}

func TestSlurm(t *testing.T) {
	tr := startSlurm(t)
	tr.run(t)
	t.Run("no allocation is left", func(t *testing.T) { tr.awaitOutput(t, "", "squeue", "--noheader") })

	t.Run("250,000 prefixes", func(t *testing.T) {
		words := []string{"abc"}
		for len(words) < 250_000 {
			words = append(words, rand.Text()[:12])
		}
		search := tr.search(t, tortest.Binary(t)+" worker", "-o", t.TempDir(), "-f", "-")
		search.Stdin = strings.NewReader(strings.Join(words, "\n"))
		if address := tortest.Output(t, search); !strings.HasPrefix(address, "abc") {
			t.Errorf("found %q", address)
		}
	})
	t.Run("ticket in a job array", func(t *testing.T) {
		script := `cd "$1" && PATH=$2:$PATH && onionctl ticket --state-dir state abc >job.json &&
			sbatch --quiet --wait --array=1-2 --gpus=1 --wrap 'onionctl worker < job.json' &&
			cat slurm-*.out | onionctl redeem --state-dir state - -o keys`
		address := tortest.Output(t, tr.command("sh", "-c", script, "ticket", t.TempDir(), filepath.Dir(tortest.Binary(t))))
		if !strings.HasPrefix(address, "abc") || strings.Contains(address, "\n") {
			t.Errorf("redeemed %q, want one key", address)
		}
	})
}
