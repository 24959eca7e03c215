package pattern

import (
	"iter"
	"math/bits"
)

// HeadBits is the number of a key's lowest bits that Heads lists.
const HeadBits = 24

// Set matches keys against many patterns at once. It is immutable.
type Set struct {
	texts     []string
	automaton []uint32
	chance    float64
}

// Texts returns the patterns as Parse understood them. The caller must not change the slice.
func (s *Set) Texts() []string { return s.texts }

// Chance returns the probability that a random key matches, with overlaps counted once.
func (s *Set) Chance() float64 { return s.chance }

// Automaton returns the set as a state machine over a key's characters, for engines that match
// on a device. A state is a word whose bit c says that character c leads on, then one word for each
// set bit: the index of the next state, or 0 for a match. The first state is at index 0.
func (s *Set) Automaton() []uint32 { return s.automaton }

const matched = 0

func (s *Set) next(state, char uint32) (next uint32, alive bool) {
	allowed := s.automaton[state]
	if allowed>>char&1 == 0 {
		return 0, false
	}
	return s.automaton[state+1+uint32(bits.OnesCount32(allowed&(1<<char-1)))], true
}

// Match reports whether the address of a public key, or of its y alone, starts with a pattern.
func (s *Set) Match(key *[32]byte) bool {
	for state, bit := uint32(0), 0; ; bit += 5 {
		char := (uint32(key[bit/8])<<8 | uint32(key[bit/8+1])) >> (11 - bit%8) & 31
		var alive bool
		if state, alive = s.next(state, char); !alive || state == matched {
			return alive
		}
	}
}

// Heads yields, once each, every value that the first three bytes of a matching key can have,
// as a little-endian number: the low HeadBits bits of y.
func (s *Set) Heads() iter.Seq[uint32] {
	return func(yield func(uint32) bool) { s.heads(0, 0, 0, yield) }
}

// heads extends text, the bits of the first depth characters, to the 24 that matter.
func (s *Set) heads(state, text uint32, depth int, yield func(uint32) bool) bool {
	const chars = (HeadBits + 4) / 5
	for left := s.automaton[state]; left != 0; left &= left - 1 {
		char := uint32(bits.TrailingZeros32(left))
		next, _ := s.next(state, char)
		longer := text<<5 | char
		if next != matched && depth+1 < chars {
			if !s.heads(next, longer, depth+1, yield) {
				return false
			}
			continue
		}
		if depth+1 == chars && char&1 == 1 && s.automaton[state]>>(char-1)&1 == 1 {
			continue // the last bit of the fifth character lies past the head, so this is its twin's
		}
		free := 5 * (chars - depth - 1)
		for head := longer << free >> 1; head <= ((longer+1)<<free-1)>>1; head++ {
			if !yield(bits.ReverseBytes32(head) >> 8) {
				return false
			}
		}
	}
	return true
}
