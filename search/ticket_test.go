package search

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// issued is a ticket under test.
type issued struct {
	t          *testing.T
	state, dir string
	job        []byte
}

func issue(t *testing.T, state string) issued {
	t.Helper()
	job, err := IssueTicket(state, []string{"ab"})
	if err != nil {
		t.Fatal(err)
	}
	id := regexp.MustCompile(`"point":"(.{16})`).FindSubmatch(job)[1]
	return issued{t, state, filepath.Join(state, "tickets", string(id)), job}
}

func (i issued) solve() string {
	i.t.Helper()
	var result strings.Builder
	if err := Serve(i.t.Context(), bytes.NewReader(i.job), &result, Options{Engine: "cpu", Threads: 1}); err != nil {
		i.t.Fatal(err)
	}
	return result.String()
}

// redeem returns the secret key files that were handed out.
func (i issued) redeem(output string) (files []string, err error) {
	err = Redeem(i.state, strings.NewReader(output), func(key *onion.SecretKey) error {
		var file strings.Builder
		err := key.WriteSecretFile(&file)
		if files = append(files, file.String()); !key.Clamped() || !strings.Contains(output, key.Address().String()) {
			i.t.Errorf("%v is not clamped, or not the key of a result", key)
		}
		return err
	})
	return files, err
}

func (i issued) mustRedeem(output string) string {
	i.t.Helper()
	files, err := i.redeem(output)
	if err != nil || len(files) != 1 {
		i.t.Fatalf("got %d keys, %v", len(files), err)
	}
	return files[0]
}

func (i issued) mustRefuse(output, reason string) {
	i.t.Helper()
	if files, err := i.redeem(output); len(files) > 0 || err == nil || !strings.Contains(err.Error(), reason) {
		i.t.Errorf("got %d keys and %v, want a refusal with %q", len(files), err, reason)
	}
}

func (i issued) read(name string) string {
	i.t.Helper()
	content, err := os.ReadFile(filepath.Join(i.dir, name))
	if err != nil {
		i.t.Fatal(err)
	}
	return string(content)
}

func (i issued) write(name, content string) {
	i.t.Helper()
	if err := os.WriteFile(filepath.Join(i.dir, name), []byte(content), 0o600); err != nil {
		i.t.Fatal(err)
	}
}

func TestTicketYieldsOneKey(t *testing.T) {
	ticket := issue(t, t.TempDir())
	base := ticket.read("secret")
	if _, err := keydir.Load(filepath.Join(ticket.dir, "secret")); err == nil {
		t.Error("the base passes for a key")
	}
	first, second := ticket.solve(), ticket.solve()
	// The top of the scalar is the same in the base and in the key.
	if public := string(ticket.job) + first + ticket.read("ticket.json"); strings.Contains(public, hex.EncodeToString([]byte(base[56:64]))) {
		t.Error("the secret is in a public file")
	}

	key := ticket.mustRedeem(first + second)
	if ticket.read("secret") != key {
		t.Error("the key has not replaced the base")
	}
	if ticket.mustRedeem(first) != key || ticket.mustRedeem(second+first) != key {
		t.Error("the same result gave another key")
	}
	ticket.mustRefuse(second, "already redeemed")
}

func TestConcurrentRedeemsAgreeOnOneKey(t *testing.T) {
	ticket := issue(t, t.TempDir())
	var results []string
	for range 8 {
		results = append(results, ticket.solve())
	}
	keys := make([][]string, 2*len(results))
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i], _ = ticket.redeem(results[i/2]) }) // most are refused
	}
	group.Wait()
	if got, kept := slices.Concat(keys...), ticket.read("secret"); !slices.Equal(got, []string{kept, kept}) {
		t.Errorf("%d keys were handed out; want the kept one, once for each copy of its result", len(got))
	}
}

func TestRedeemWaitsForOneThatIsUnderWay(t *testing.T) {
	ticket := issue(t, t.TempDir())
	results, err := remote.ReadResults(strings.NewReader(ticket.solve()))
	if err != nil {
		t.Fatal(err)
	}
	underWay, err := openTicket(ticket.state, results[0].Point)
	if err != nil {
		t.Fatal(err)
	}
	base, _, err := underWay.readSecret()
	if err != nil {
		t.Fatal(err)
	}
	var rival sync.WaitGroup
	defer rival.Wait()
	defer underWay.close()
	other := ticket.solve()
	rival.Go(func() { ticket.mustRefuse(other, "already redeemed") })
	time.Sleep(300 * time.Millisecond) // in which the rival would get a key, were it not held back

	key, err := base.finish(results[0].Offset, walk.KeyAt(base.point, results[0].Offset))
	if err != nil {
		t.Fatal(err)
	}
	defer key.Wipe()
	if err := underWay.replaceBase(key); err != nil {
		t.Fatal(err)
	}
}

func TestRedeemSurvivesACrash(t *testing.T) {
	t.Run("before the rename", func(t *testing.T) {
		ticket := issue(t, t.TempDir())
		base := ticket.read("secret")
		ticket.write(".onionctl-new-crashed", ticket.mustRedeem(ticket.solve()))
		ticket.write("secret", base)
		ticket.mustRedeem(ticket.solve())
		if left, _ := filepath.Glob(filepath.Join(ticket.dir, ".*")); len(left) > 0 {
			t.Errorf("a second key of the base is left in %s", left)
		}
	})
	t.Run("after the rename", func(t *testing.T) {
		ticket, crash := issue(t, t.TempDir()), errors.New("crash")
		result, kept := ticket.solve(), ""
		err := Redeem(ticket.state, strings.NewReader(result), func(*onion.SecretKey) error {
			kept = ticket.read("secret")
			return crash
		})
		if !errors.Is(err, crash) {
			t.Fatal(err)
		}
		ticket.mustRefuse(ticket.solve(), "already redeemed")
		if ticket.mustRedeem(result) != kept {
			t.Error("the key was handed out before it was on disk")
		}
	})
}

func TestWrongResultLeavesTheTicketOpen(t *testing.T) {
	ticket := issue(t, t.TempDir())
	ticket.write("ticket.json", strings.Replace(ticket.read("ticket.json"), `"ab"`, `"neverfound22"`, 1))
	base, result := ticket.read("secret"), ticket.solve()
	ticket.mustRefuse(result, "still open")
	if ticket.read("secret") != base {
		t.Fatal("the base has changed")
	}
	ticket.write("ticket.json", strings.Replace(ticket.read("ticket.json"), `"neverfound22"`, `"ab"`, 1))
	ticket.mustRedeem(strings.Replace(result, `"offset":"`, `"offset":"-`, 1) + result)
}

func TestDamagedTicketIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		file, reason string
		damage       func(string) string
	}{
		{"secret", "damaged", func(s string) string { return s[:50] }},
		{"secret", "does not give the ticket's point", func(s string) string { return s[:40] + string([]byte{s[40] ^ 1}) + s[41:] }},
		{"ticket.json", "damaged", func(s string) string { return s[:20] }},
		{"ticket.json", "from a newer onionctl", func(s string) string { return strings.Replace(s, `"format":1`, `"format":2`, 1) }},
	} {
		ticket := issue(t, t.TempDir())
		ticket.write(c.file, c.damage(ticket.read(c.file)))
		before := ticket.read("secret")
		ticket.mustRefuse(ticket.solve(), c.reason)
		if ticket.read("secret") != before {
			t.Errorf("%s, %s: the secret has changed", c.file, c.reason)
		}
	}
}

func TestOneTicketsFaultDoesNotHoldUpAnother(t *testing.T) {
	state := t.TempDir()
	foreign, first, second := issue(t, t.TempDir()), issue(t, state), issue(t, state)
	keys, err := first.redeem(foreign.solve() + first.solve() + second.solve())
	if len(keys) != 2 || err == nil || !strings.Contains(err.Error(), "on the host that issued it") {
		t.Errorf("got %d keys and %v", len(keys), err)
	}
}
