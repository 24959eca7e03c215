//go:build linux

package workers

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/tortest"
)

// The test binary is its own simulated worker.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "simulate" {
		simulateGPU()
	}
	os.Exit(m.Run())
}

// simulateGPU asks for points and reports as a card does that tries 100 G keys a second.
func simulateGPU() {
	input := bufio.NewReader(os.Stdin)
	_, _ = input.ReadString('\n') // the job; a failure ends the copy too
	go func() {
		_, _ = io.Copy(io.Discard, input)
		os.Exit(0)
	}()
	fmt.Println(`{"onionctl":1,"type":"hello","engine":"simulated GPU","want":4832}`)
	for range time.Tick(100 * time.Millisecond) {
		fmt.Println(`{"onionctl":1,"type":"progress","keys":10000000000}`)
	}
}

// BenchmarkHost shows what a crowd of workers costs the host's own process, beside one worker.
// An operation is one second of searching.
func BenchmarkHost(b *testing.B) {
	for _, c := range []struct{ workers, prefixes int }{{1, 1}, {200, 1}, {1, 250_000}, {200, 250_000}} {
		b.Run(fmt.Sprintf("workers=%d/prefixes=%d", c.workers, c.prefixes), func(b *testing.B) {
			pid := startCrowd(b, c.workers, c.prefixes)
			time.Sleep(2 * time.Second) // for the last worker's points
			startUp := cpuSeconds(b, pid)
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric((cpuSeconds(b, pid)-startUp)/b.Elapsed().Seconds(), "cores")
			b.ReportMetric(startUp, "start-cpu-s")
			b.ReportMetric(procNumber(b, pid, "status", `VmHWM:\s*(\d+)`)/1024, "peak-MiB")
		})
	}
}

// startCrowd returns the host's process id once every worker has greeted it.
func startCrowd(b *testing.B, workers, prefixes int) int {
	self, err := os.Executable()
	must(b, err)
	args := []string{"search", "--engine", "none", "-o", b.TempDir(), "-f", "-"}
	for range workers {
		args = append(args, "--worker", self+" simulate")
	}
	var words strings.Builder
	for range prefixes {
		words.WriteString(rand.Text()[:16] + "\n")
	}
	host := exec.Command(tortest.Binary(b), args...)
	host.Stdin = strings.NewReader(words.String())
	stderr, err := host.StderrPipe()
	must(b, err)
	must(b, host.Start())
	lines := bufio.NewScanner(stderr)
	b.Cleanup(func() {
		must(b, host.Process.Signal(os.Interrupt))
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), "warning: worker") {
				b.Errorf("the crowd was not whole: %s", lines.Text())
			}
		}
		_ = host.Wait() // it fails by design
	})
	for greeted := 0; greeted < workers; {
		if !lines.Scan() {
			b.Fatalf("the host ended after %d workers", greeted)
		} else if strings.Contains(lines.Text(), "is using") {
			greeted++
		}
	}
	return host.Process.Pid
}

func cpuSeconds(b *testing.B, pid int) float64 {
	const ticksPerSecond = 100 // fixed in Linux's interface
	user, system := procNumber(b, pid, "stat", `\)(?: \S+){11} (\d+)`), procNumber(b, pid, "stat", `\)(?: \S+){12} (\d+)`)
	return (user + system) / ticksPerSecond
}

func procNumber(b *testing.B, pid int, file, expression string) float64 {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	must(b, err)
	number, err := strconv.ParseFloat(string(regexp.MustCompile(expression).FindSubmatch(content)[1]), 64)
	must(b, err)
	return number
}
