//go:build linux

package workers

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/onionctl/onionctl/internal/tortest"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
)

// Two workers are tapped. All that they get must be prefixes and points, the points must be the
// public ones behind the keys, and no point may go to both or yield two keys.
func TestNoSecretCrossesThePipe(t *testing.T) {
	const wanted = 40
	dir := t.TempDir()
	args := []string{"search", "--engine", "none", "-n", fmt.Sprint(wanted), "-o", dir, "abc"}
	for i := range 2 {
		args = append(args, "--worker", fmt.Sprint("testdata/tapped.sh ", dir, " ", i, " ", tortest.Binary(t)))
	}
	addresses := strings.Fields(tortest.Output(t, exec.Command(tortest.Binary(t), args...)))
	if len(addresses) != wanted {
		t.Fatalf("found %d keys", len(addresses))
	}

	sent := map[string]bool{}
	for line := range strings.Lines(readAll(t, dir+"/tap*.in")) {
		var m struct {
			Onionctl int
			Type     string
			Patterns []string
			Points   []string
		}
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields()
		must(t, decoder.Decode(&m))
		if len(m.Patterns) > 0 && !slices.Equal(m.Patterns, []string{"abc"}) {
			t.Errorf("the patterns are %q", m.Patterns)
		}
		for _, point := range m.Points {
			encoded, _ := hex.DecodeString(point)
			if _, err := walk.ParsePoint(encoded); err != nil || sent[point] {
				t.Errorf("%s is no public point, or was sent twice: %v", point, err)
			}
			sent[point] = true
		}
	}

	pointOf := map[string]string{}
	for line := range strings.Lines(readAll(t, dir+"/tap*.out")) {
		var m struct{ Point, Offset string }
		must(t, json.Unmarshal([]byte(line), &m))
		if offset, isHit := new(big.Int).SetString(m.Offset, 10); isHit {
			encoded, _ := hex.DecodeString(m.Point)
			point, err := walk.ParsePoint(encoded)
			must(t, err)
			pointOf[onion.Address(walk.KeyAt(point, offset)).String()] = m.Point
		}
	}
	tapped := readAll(t, dir+"/tap*")
	for _, address := range addresses {
		if !sent[pointOf[address]] {
			t.Errorf("%s comes from no point that was sent, or from one that had yielded a key", address)
		}
		delete(sent, pointOf[address])
		file := []byte(readAll(t, filepath.Join(dir, address, onion.SecretKeyFile)))
		// The upper half of the scalar is the base's too.
		for _, secret := range [][]byte{file[48:64], file[64:]} {
			if shows(tapped, secret) || !shows(tapped+base64.StdEncoding.EncodeToString(file), secret) {
				t.Errorf("the secret of %s crossed the pipe, or the test could not have seen it", address)
			}
		}
	}
}

// shows looks for a secret in either byte order: raw, in hexadecimal, and in base64 at any alignment.
func shows(text string, secret []byte) bool {
	reversed := bytes.Clone(secret)
	slices.Reverse(reversed)
	for _, s := range [][]byte{secret, reversed} {
		for shift := range 3 {
			part := s[shift : shift+9]
			for _, form := range []string{string(part), hex.EncodeToString(part), base64.StdEncoding.EncodeToString(part)} {
				if strings.Contains(text, form) {
					return true
				}
			}
		}
	}
	return false
}

func readAll(t *testing.T, glob string) string {
	t.Helper()
	paths, _ := filepath.Glob(glob)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", glob)
	}
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		all = append(all, content...)
	}
	return string(all)
}

// As under nohup or a batch queue: the login has gone, and the result goes to a file.
func TestTicketOutlivesItsLogin(t *testing.T) {
	job := tortest.Output(t, exec.Command(tortest.Binary(t), "ticket", "--state-dir", t.TempDir(), "abc"))
	result, err := os.Create(filepath.Join(t.TempDir(), "result.json"))
	must(t, err)
	defer result.Close()
	worker := exec.Command(tortest.Binary(t), "worker", "--threads", "1")
	worker.Stdout = result
	stdin, err := worker.StdinPipe()
	must(t, err)
	stderr, err := worker.StderrPipe()
	must(t, err)
	must(t, worker.Start())
	must(t, stderr.Close())
	// This is more than a pipe holds, so the worker has set up its signals by the end of the write.
	_, err = stdin.Write(bytes.Repeat([]byte{' '}, 2<<20))
	must(t, err)
	must(t, worker.Process.Signal(syscall.SIGHUP))
	_, err = stdin.Write([]byte(job))
	must(t, err)
	must(t, stdin.Close())
	if err := worker.Wait(); err != nil || !strings.Contains(readAll(t, result.Name()), `"address":"abc`) {
		t.Errorf("the worker ended with %v and wrote %q", err, readAll(t, result.Name()))
	}
}
