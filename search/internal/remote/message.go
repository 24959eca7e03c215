// Package remote lets other machines search. It holds both ends of the worker protocol, which
// docs/searching-elsewhere.md describes, and like the engines it sees public points only.
package remote

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"

	"filippo.io/edwards25519"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
	"github.com/onionctl/onionctl/onion"
)

const version = 1

// The types of message.
const (
	typeJob    = "job" // from the host
	typePoints = "points"
	typePing   = "ping"
	typeTicket = "ticket"

	typeHello    = "hello" // from a worker
	typeProgress = "progress"
	typeHit      = "hit"
	typeResult   = "result"
)

// message is one line of the protocol. Its type says which of the other fields count.
type message struct {
	Version  int      `json:"onionctl"`
	Type     string   `json:"type"`
	Engine   string   `json:"engine,omitempty"`
	Want     int      `json:"want,omitempty"`
	Keys     uint64   `json:"keys,omitempty"`
	Point    Point    `json:"point,omitzero"`
	Offset   string   `json:"offset,omitempty"` // text, since many JSON tools round long numbers
	Address  string   `json:"address,omitempty"`
	Points   []Point  `json:"points,omitempty"`
	Patterns []string `json:"patterns,omitempty"`
}

func (m message) line() []byte {
	m.Version = version
	line, _ := json.Marshal(m) // no field can fail
	return append(line, '\n')
}

func (m message) send(w io.Writer) error {
	_, err := w.Write(m.line())
	return err
}

func (m message) versionError() error {
	return fmt.Errorf("the other side speaks version %d of the worker protocol, and this side version %d; "+
		"install the same onionctl on both", m.Version, version)
}

// parseLine skips what precedes a message on its line: a banner without a newline, or srun's label.
// Of another version's message, only the version need be readable.
func parseLine(line []byte) (m message, ok bool) {
	line = line[max(0, bytes.Index(line, []byte(`{"onionctl":`))):]
	err := json.Unmarshal(line, &m)
	return m, m.Version != 0 && (err == nil || m.Version != version)
}

// Point is the encoding of a public point. It is hexadecimal in JSON.
type Point [32]byte

// MarshalText returns 64 hexadecimal digits.
func (p Point) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, p[:]), nil }

// UnmarshalText reads 64 hexadecimal digits.
func (p *Point) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(p)) {
		return errors.New("a point is 64 hexadecimal digits")
	}
	_, err := hex.Decode(p[:], text)
	return err
}

// maxOffsetDigits holds 2^walk.MaxOffsetBits, and keeps a long number from costing time.
const maxOffsetDigits = 58

func parseOffset(text string) (*big.Int, error) {
	if len(text) <= maxOffsetDigits {
		if offset, ok := new(big.Int).SetString(text, 10); ok {
			return offset, nil
		}
	}
	return nil, fmt.Errorf("reported the offset %.60q, which is no number of up to %d digits", text, maxOffsetDigits)
}

// CheckHit derives a reported hit again from the public point alone.
func CheckHit(point *edwards25519.Point, offset *big.Int, set *pattern.Set) (onion.Address, error) {
	if offset.Sign() < 0 || offset.BitLen() > walk.MaxOffsetBits {
		return onion.Address{}, fmt.Errorf("reported an offset outside 0 to 2^%d", walk.MaxOffsetBits)
	}
	key := walk.KeyAt(point, offset)
	if !set.Match(&key) {
		return onion.Address{}, fmt.Errorf("reported offset %d, whose address matches no prefix", offset)
	}
	return key, nil
}
