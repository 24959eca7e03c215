package search

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/edwards25519"
	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/secret"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/search/internal/remote"
)

// A ticket is the folder STATE_DIR/tickets/ID/.
const (
	ticketsDir   = "tickets"
	ticketFormat = 1
	recordFile   = "ticket.json"
	lockFile     = "lock"
	// One file holds first the base and then the key, so that one rename swaps them.
	secretFile = "secret"
	// The base's file is as long as Tor's, with zeros for a nonce half: nothing takes it for a key.
	baseHeader = "== onionctl ticket base: v1 ==\x00\x00"
)

var ownerOnly = durable.Access{Mode: 0o600}

// ticketRecord is the public half of a ticket. Results are checked against it, and never against
// anything that they say themselves.
type ticketRecord struct {
	Format   int          `json:"format"`
	Point    remote.Point `json:"point"`
	Patterns []string     `json:"patterns"`
}

func ticketID(point remote.Point) string { return hex.EncodeToString(point[:8]) }

func createTicket(stateDir string, base *secretBase, set *pattern.Set) error {
	parent, err := durable.MakeDirs(filepath.Join(stateDir, ticketsDir))
	if err != nil {
		return err
	}
	defer parent.Close()
	content := secret.New()
	defer content.Wipe()
	copy(content.Bytes(), baseHeader)
	copy(content.Bytes()[len(baseHeader):], base.scalar())
	record := ticketRecord{ticketFormat, remote.Point(base.point.Bytes()), set.Texts()}
	return durable.CreateDir(parent, ticketID(record.Point), durable.Access{Mode: 0o700}, func(dir *os.Root) error {
		return errors.Join(
			durable.WriteNew(dir, recordFile, ownerOnly, func(w io.Writer) error { return json.NewEncoder(w).Encode(record) }),
			durable.WriteNew(dir, secretFile, ownerOnly, durable.Bytes(content.Bytes())),
			durable.WriteNew(dir, lockFile, ownerOnly, durable.Bytes(nil)),
		)
	})
}

// ticket is a ticket's folder, locked until close.
type ticket struct {
	dir    *os.Root
	unlock func()
	point  *edwards25519.Point
	set    *pattern.Set
}

func openTicket(stateDir string, point remote.Point) (*ticket, error) {
	parent := filepath.Join(stateDir, ticketsDir)
	dir, err := os.OpenRoot(filepath.Join(parent, ticketID(point)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it is not in %s; redeem it on the host that issued it, as the same user and with the same -c, --instance or --state-dir", parent)
	} else if err != nil {
		return nil, err
	}
	t := &ticket{dir: dir}
	if err = t.readRecord(point); err == nil {
		t.unlock, err = lockedfile.MutexAt(filepath.Join(dir.Name(), lockFile)).Lock()
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return t, nil
}

func (t *ticket) close() {
	t.unlock()
	_ = t.dir.Close() // each write was synced
}

func (t *ticket) readRecord(point remote.Point) error {
	path := filepath.Join(t.dir.Name(), recordFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var record ticketRecord
	switch err := json.Unmarshal(content, &record); {
	case record.Format > ticketFormat:
		return fmt.Errorf("%s has format %d, from a newer onionctl; redeem it with that one", path, record.Format)
	case err != nil || record.Format != ticketFormat:
		return fmt.Errorf("%s is damaged; issue a new ticket", path)
	case record.Point != point:
		return errors.New("the result's point is not the ticket's, so the result is damaged; copy it again")
	}
	var pointErr, setErr error
	t.point, pointErr = walk.ParsePoint(point[:])
	t.set, setErr = pattern.Compile(record.Patterns...)
	if err := errors.Join(pointErr, setErr); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func (t *ticket) secretPath() string { return filepath.Join(t.dir.Name(), secretFile) }

// readSecret returns the base of an open ticket, or the key of a redeemed one. The caller wipes it.
func (t *ticket) readSecret() (*secretBase, *onion.SecretKey, error) {
	file, err := os.Open(t.secretPath())
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	content := secret.New()
	defer content.Wipe()
	if _, err := io.ReadFull(file, content.Bytes()); err != nil {
		return nil, nil, fmt.Errorf("%s is damaged: %w", t.secretPath(), err)
	}
	if scalar, isBase := bytes.CutPrefix(content.Bytes(), []byte(baseHeader)); isBase {
		base := restoreSecretBase(scalar[:32])
		if base.point.Equal(t.point) == 0 {
			base.wipe()
			return nil, nil, fmt.Errorf("%s is damaged: it does not give the ticket's point; issue a new ticket", t.secretPath())
		}
		return base, nil, nil
	}
	// If a crash came between the rename and its sync, a power cut could still bring the base back.
	if err := durable.Sync(t.dir); err != nil {
		return nil, nil, err
	}
	key, err := onion.ReadSecretKey(bytes.NewReader(content.Bytes()))
	if err != nil {
		return nil, nil, fmt.Errorf("%s is damaged: %w", t.secretPath(), err)
	}
	return nil, key, nil
}

// replaceBase first removes what a crash left of an earlier try: a key that nobody was given, and
// that must not lie beside another from the same base.
func (t *ticket) replaceBase(key *onion.SecretKey) error {
	entries, err := os.ReadDir(t.dir.Name())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if durable.IsStaged(entry.Name()) {
			if err := durable.Remove(t.dir, entry.Name()); err != nil {
				return err
			}
		}
	}
	return durable.Replace(t.dir, secretFile, ownerOnly, key.WriteSecretFile)
}
