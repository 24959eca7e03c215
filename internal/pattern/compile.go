package pattern

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// MaxPatterns is the most patterns that one search takes.
const MaxPatterns = 250_000

// MaxAutomatonBytes is the largest that a set's automaton can be.
const MaxAutomatonBytes = 4 * maxAutomatonWords

// Wildcards can make the automaton grow exponentially; these bound its memory and the time to build it.
const (
	maxAutomatonWords = 8 << 20
	maxSharedStates   = 1 << 18
	maxVisits         = 1 << 25
)

var (
	errTooMany  = fmt.Errorf("more prefixes than the limit of %d", MaxPatterns)
	errTooLarge = fmt.Errorf("the patterns are too many to expand: the limit is %d MiB of states, %d of them behind wildcards, "+
		"reached in %d steps; use fewer patterns, or fewer ? and classes", MaxAutomatonBytes>>20, maxSharedStates, maxVisits)
)

// Compile parses the texts and joins them in a set. It reports every bad text.
func Compile(texts ...string) (*Set, error) {
	switch {
	case len(texts) == 0:
		return nil, errors.New("no prefix was given")
	case len(texts) > MaxPatterns:
		return nil, errTooMany
	}
	set := &Set{texts: make([]string, len(texts))}
	c := compiler{classes: make([][]uint32, len(texts)), shared: map[string]builtState{}}
	all := make([]uint32, len(texts))
	var faults []error
	for i, text := range texts {
		p, err := Parse(text)
		if err != nil {
			faults = append(faults, err)
		}
		set.texts[i], c.classes[i], all[i] = p.text, p.classes, uint32(i)
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	set.chance = c.state(all, 0).chance
	if c.overLimit() {
		return nil, errTooLarge
	}
	set.automaton = c.automaton
	return set, nil
}

// compiler makes one state for each set of patterns that can be alive together at a position.
type compiler struct {
	classes   [][]uint32
	automaton []uint32
	shared    map[string]builtState
	visits    int
	survivors [MaxLength][]uint32 // scratch for each depth
}

type builtState struct {
	index  uint32
	chance float64 // of a match from here
}

func (c *compiler) overLimit() bool {
	return len(c.automaton) > maxAutomatonWords || len(c.shared) > maxSharedStates || c.visits > maxVisits
}

func (c *compiler) state(alive []uint32, depth int) builtState {
	c.visits += len(alive)
	var allowed uint32
	shareable := true
	for _, p := range alive {
		if len(c.classes[p]) == depth {
			return builtState{matched, 1}
		}
		allowed |= c.classes[p][depth]
		// Only one path leads to a pattern that was literal so far.
		shareable = shareable && hasClass(c.classes[p][:depth])
	}
	if c.overLimit() {
		return builtState{}
	}
	if !shareable {
		return c.build(alive, depth, allowed)
	}
	key := []byte{byte(depth)}
	for _, p := range alive {
		key = binary.AppendUvarint(key, uint64(p))
	}
	built, ok := c.shared[string(key)]
	if !ok {
		built = c.build(alive, depth, allowed)
		c.shared[string(key)] = built
	}
	return built
}

func (c *compiler) build(alive []uint32, depth int, allowed uint32) builtState {
	built := builtState{index: uint32(len(c.automaton))}
	c.automaton = append(c.automaton, allowed)
	edge := len(c.automaton)
	c.automaton = append(c.automaton, make([]uint32, bits.OnesCount32(allowed))...)
	for ; allowed != 0; allowed, edge = allowed&(allowed-1), edge+1 {
		survivors := c.survivors[depth][:0]
		for _, p := range alive {
			if c.classes[p][depth]&allowed&-allowed != 0 {
				survivors = append(survivors, p)
			}
		}
		c.survivors[depth] = survivors
		next := c.state(survivors, depth+1)
		c.automaton[edge] = next.index
		built.chance += next.chance / 32
	}
	return built
}

func hasClass(classes []uint32) bool {
	for _, class := range classes {
		if class&(class-1) != 0 {
			return true
		}
	}
	return false
}
