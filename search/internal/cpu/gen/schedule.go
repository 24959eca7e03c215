package main

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// The processor that the schedule is made for: a server Xeon since Ice Lake.
const (
	vectorPorts  = 2
	ifmaLatency  = 4
	storeLatency = 10 // until a load has the value
)

// lookahead is how many cycles an instruction may move up. More would need more registers.
const lookahead = 12

// schedule reorders the instructions between labels and jumps so that each comes when its inputs
// are ready. A multiplication takes three times as long to finish as it keeps the ports busy, and
// the processor's own window is too small to hide that.
func schedule(function *ir.Function) {
	var nodes []ir.Node
	var block []*step
	flush := func() {
		for _, s := range arrange(block) {
			nodes = append(nodes, s.Instruction)
		}
		block = nil
	}
	for _, node := range function.Nodes {
		switch instruction, ok := node.(*ir.Instruction); {
		case ok && !instruction.IsBranch && !instruction.IsTerminal && instruction.Opcode != "VZEROUPPER":
			block = append(block, &step{Instruction: instruction})
		case isComment(node): // it would no longer stand by its instructions
		default:
			flush()
			nodes = append(nodes, node)
		}
	}
	function.Nodes = nodes
}

func isComment(node ir.Node) bool {
	_, ok := node.(*ir.Comment)
	return ok
}

type step struct {
	*ir.Instruction
	cycle     int
	followers []*step
}

func arrange(block []*step) []*step {
	writer, readers := map[any]*step{}, map[any][]*step{}
	busy, work := map[int]int{}, 0
	for _, s := range block {
		s.cycle = max(0, work/vectorPorts-lookahead)
		reads, writes := s.places()
		for _, place := range slices.Concat(reads, writes) {
			if w := writer[place]; w != nil {
				s.follow(w, w.latency())
			}
		}
		for _, place := range writes {
			for _, r := range readers[place] {
				s.follow(r, 0)
			}
			writer[place], readers[place] = s, nil
		}
		for _, place := range reads {
			if writer[place] != s {
				readers[place] = append(readers[place], s)
			}
		}
		if s.needsPort() {
			for busy[s.cycle] == vectorPorts {
				s.cycle++
			}
			busy[s.cycle]++
			work++
		}
	}

	// What only fills a register waits until it is needed.
	for _, s := range slices.Backward(block) {
		if !s.needsPort() && !s.stores() && len(s.followers) > 0 {
			s.cycle = math.MaxInt
			for _, follower := range s.followers {
				s.cycle = min(s.cycle, follower.cycle)
			}
		}
	}
	slices.SortStableFunc(block, func(a, b *step) int { return cmp.Compare(a.cycle, b.cycle) })
	return block
}

func (s *step) follow(earlier *step, latency int) {
	s.cycle = max(s.cycle, earlier.cycle+latency)
	earlier.followers = append(earlier.followers, s)
}

// places returns the registers and the memory that a step touches. Two operands in the loops
// overlap only if they are spelled the same, or if their base register is changed between them.
func (s *step) places() (reads, writes []any) {
	for _, r := range s.InputRegisters() {
		reads = append(reads, r.ID())
	}
	for _, r := range s.OutputRegisters() {
		writes = append(writes, r.ID())
	}
	if !strings.HasPrefix(s.Opcode, "V") {
		writes = append(writes, "flags")
	}
	return append(reads, memory(s.Inputs)...), append(writes, memory(s.Outputs)...)
}

func memory(operands []operand.Op) (places []any) {
	for _, op := range operands {
		if operand.IsMem(op) {
			places = append(places, op.Asm())
		}
	}
	return places
}

func (s *step) stores() bool { return slices.ContainsFunc(s.Outputs, operand.IsMem) }

func (s *step) needsPort() bool {
	return strings.HasPrefix(s.Opcode, "VP") && !strings.HasPrefix(s.Opcode, "VPBROADCAST") && !s.CancellingInputs
}

func (s *step) latency() int {
	switch {
	case strings.HasPrefix(s.Opcode, "VPMADD52"):
		return ifmaLatency
	case s.stores():
		return storeLatency
	case s.needsPort():
		return 1
	}
	return 0
}
