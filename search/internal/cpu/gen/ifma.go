package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// ifma holds eight elements in five vectors of 52-bit limbs. IFMA ignores the 12 bits above a limb,
// so a carry is added to the next limb but never cleared.
type ifma struct {
	// Constants that stay in registers.
	nineteen, wrap, topMask, valueBits reg.VecVirtual
	highHalves                         reg.OpmaskVirtual
}

const (
	ifmaLimbs  = 5
	limbBits   = 52
	topBits    = 255 - (ifmaLimbs-1)*limbBits
	vectorSize = 64
)

func (*ifma) elementSize() int { return ifmaLimbs * vectorSize }

func (m *ifma) enter() {
	m.nineteen, m.wrap = spread(19), spread(19<<(ifmaLimbs*limbBits-255))
	m.topMask = spread(1<<topBits - 1)
	m.valueBits = spread(0x2c241c14_2c241c14) // the bytes from bits 20, 28, 36 and 44, twice
	m.highHalves = asm.K()
	asm.KMOVQ(immediate(0xf0f0f0f0_f0f0f0f0), m.highHalves)
}

func (*ifma) tune(function *ir.Function) { schedule(function) }

func immediate(word uint64) reg.GPVirtual {
	r := asm.GP64()
	asm.MOVQ(operand.U64(word), r)
	return r
}

func spread(word uint64) reg.VecVirtual {
	v := asm.ZMM()
	asm.VPBROADCASTQ(immediate(word), v)
	return v
}

func zero() reg.VecVirtual {
	v := asm.ZMM()
	xor, _ := x86.VPXORQ(v, v, v) // fails on the operands' types alone
	xor.CancellingInputs = true   // or avo would keep v's old value alive
	asm.Instruction(xor)
	return v
}

func load(element operand.Mem) (limbs []reg.VecVirtual) {
	for i := range ifmaLimbs {
		limbs = append(limbs, asm.ZMM())
		asm.VMOVDQU64(element.Offset(i*vectorSize), limbs[i])
	}
	return limbs
}

func store(element operand.Mem, limbs []reg.VecVirtual) {
	for i, limb := range limbs {
		asm.VMOVDQU64(limb, element.Offset(i*vectorSize))
	}
}

// carry takes columns to limbs, but for the last.
func carry(columns []reg.VecVirtual) {
	for i, next := range columns[1:] {
		c := asm.ZMM()
		asm.VPSRLQ(operand.U8(limbBits), columns[i], c)
		asm.VPADDQ(c, next, next)
	}
}

// add needs the limbs of a to be clear above their 52 bits.
func (*ifma) add(sum, a, constant operand.Mem) {
	limbs := load(a)
	for i, limb := range limbs {
		asm.VPADDQ_BCST(constant.Offset(8*i), limb, limb)
	}
	carry(limbs)
	store(sum, limbs)
}

func zeros(count int) (columns []reg.VecVirtual) {
	for range count {
		columns = append(columns, zero())
	}
	return columns
}

// addProducts adds limb·row to six columns, from the top, whose results are wanted first.
func addProducts(columns []reg.VecVirtual, limb operand.Mem, row []reg.VecVirtual) {
	x := asm.ZMM()
	asm.VMOVDQU64(limb, x)
	for j, y := range slices.Backward(row) {
		asm.VPMADD52HUQ(y, x, columns[j+1])
	}
	for j, y := range slices.Backward(row) {
		asm.VPMADD52LUQ(y, x, columns[j])
	}
}

func (m *ifma) multiply(product, a, b operand.Mem, constant ...operand.Mem) {
	row := load(b)
	var columns []reg.VecVirtual // each stays below 13·2^52
	for _, k := range constant {
		for i := range ifmaLimbs {
			columns = append(columns, asm.ZMM())
			asm.VPBROADCASTQ(k.Offset(8*i), columns[i])
		}
	}
	columns = append(columns, zeros(2*ifmaLimbs-len(columns))...)
	for i := ifmaLimbs - 1; i >= 0; i-- {
		addProducts(columns[i:], a.Offset(i*vectorSize), row)
	}
	low, high := columns[:ifmaLimbs], columns[ifmaLimbs:]
	carry(high)

	// The last column is below 2^45, so 19 times it fits a limb, and needs no sixth column.
	const last = ifmaLimbs - 1
	top := zero()
	asm.VPMADD52LUQ(m.nineteen, high[last], top)
	asm.VPSLLQ(operand.U8(limbBits-topBits), top, top)
	m.fold(low, high[:last])
	asm.VPADDQ(top, low[last], low[last])
	m.finish(product, low)
}

// prepare follows the factor with its products by 2^52, 2^104, 2^156 and 2^208.
func (m *ifma) prepare(factor operand.Mem) {
	for range ifmaLimbs - 1 {
		columns := append(zeros(1), load(factor)...)
		// Only IFMA ignores what lies above a limb.
		for _, column := range columns[1:ifmaLimbs] {
			asm.VPSLLQ(operand.U8(64-limbBits), column, column)
			asm.VPSRLQ(operand.U8(64-limbBits), column, column)
		}
		factor = factor.Offset(m.elementSize())
		m.fold(columns, columns[ifmaLimbs:])
		m.finish(factor, columns[:ifmaLimbs])
	}
}

// scale gives each limb of a its own multiple of the factor, which leaves one column to fold in place of five.
func (m *ifma) scale(product, a, factor operand.Mem) {
	columns := zeros(ifmaLimbs + 1)
	for i := range ifmaLimbs {
		addProducts(columns, a.Offset(i*vectorSize), load(factor.Offset(i*m.elementSize())))
	}
	m.fold(columns, columns[ifmaLimbs:])
	m.finish(product, columns[:ifmaLimbs])
}

// fold adds high·2^260 to low. The high columns must be limbs.
func (m *ifma) fold(low, high []reg.VecVirtual) {
	for i, limb := range high {
		asm.VPMADD52LUQ(m.wrap, limb, low[i])
		asm.VPMADD52HUQ(m.wrap, limb, low[i+1])
	}
}

// finish stores five columns below 2^57 as an element below 2^255 + 2^214.
func (m *ifma) finish(element operand.Mem, columns []reg.VecVirtual) {
	top, last := asm.ZMM(), columns[ifmaLimbs-1]
	asm.VPSRLQ(operand.U8(topBits), last, top)
	asm.VPANDQ(m.topMask, last, last)
	asm.VPMADD52LUQ(m.nineteen, top, columns[0])
	carry(columns)
	store(element, columns)
}

func (m *ifma) weigh(values operand.Mem, evens, odds []term, filter object) {
	even, odd := weighIFMA(evens), weighIFMA(odds)
	for pair := range groupPairs {
		// The top 32 of the 52 bits: of the sum in a lane's low half, and of the difference in its high one.
		plus, minus := asm.ZMM(), asm.ZMM()
		asm.VPADDQ(odd[pair], even[pair], plus)
		asm.VPSUBQ(odd[pair], even[pair], minus)
		asm.VPMULTISHIFTQB(plus, m.valueBits, plus)
		asm.VPMULTISHIFTQB(minus, m.valueBits, m.highHalves, plus)
		asm.VPSUBD_BCST(filter.field("start"), plus, plus)
		asm.VMOVDQU64(plus, values.Offset(pair*vectorSize))
	}
}

// weighIFMA returns each pair's sum in the low 52 bits.
func weighIFMA(terms []term) (sums [groupPairs]reg.VecVirtual) {
	var highs [groupPairs]reg.VecVirtual
	for pair := range sums {
		sums[pair], highs[pair] = zero(), zero()
	}
	for _, t := range terms {
		for i, limb := range load(t.element) {
			for pair, weight := range t.weights {
				asm.VPMADD52LUQ_BCST(weight.Offset(8*i), limb, sums[pair])
				asm.VPMADD52HUQ_BCST(weight.Offset(8*i+8), limb, highs[pair])
			}
		}
	}
	for pair, sum := range sums {
		asm.VPADDQ(highs[pair], sum, sum)
	}
	return sums
}

func (*ifma) test(keys reg.GPVirtual, values operand.Mem, filter object, none operand.LabelRef) {
	const lessOrEqual = operand.U8(2)
	least, within := asm.ZMM(), asm.K()
	asm.VMOVDQU64(values, least)
	for pair := 1; pair < groupPairs; pair++ {
		asm.VPMINUD(values.Offset(pair*vectorSize), least, least)
	}
	asm.VPCMPUD_BCST(lessOrEqual, filter.field("last"), least, within)
	asm.KORTESTW(within, within)
	asm.JZ(none)

	shift, fineShift, cells := asm.ZMM(), asm.ZMM(), asm.GP64()
	asm.VPBROADCASTD(filter.field("shift"), shift)
	asm.VPBROADCASTD(filter.field("fineShift"), fineShift)
	asm.MOVQ(filter.field("cells"), cells)
	lowBit := spread(1<<32 | 1)
	for pair := groupPairs - 1; pair >= 0; pair-- {
		cell, fine, index, word, k, bits := asm.ZMM(), asm.ZMM(), asm.ZMM(), zero(), asm.K(), asm.GP64()
		asm.VMOVDQU64(values.Offset(pair*vectorSize), fine)
		asm.VPSRLVD(shift, fine, cell)
		asm.VPSRLVD(fineShift, fine, fine)
		asm.VPSRLD(operand.U8(5), cell, index)
		asm.KXNORW(within, within, k)
		asm.VPGATHERDD(operand.Mem{Base: cells, Index: index, Scale: 4}, k, word)
		asm.VPRORVD(cell, word, cell)
		asm.VPRORVD(fine, word, fine)
		asm.VPANDQ(lowBit, cell, cell)
		asm.VPTESTMD(cell, fine, k)
		asm.KMOVW(k, bits.As32())
		asm.SHLQ(operand.U8(16), keys)
		asm.ORQ(bits, keys)
	}
}
