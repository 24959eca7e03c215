package main

import (
	"os"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// ifma holds eight elements in five vectors of 52-bit limbs. IFMA ignores the 12 bits above a limb,
// so a carry is added to the next limb but never cleared.
type ifma struct {
	// Constants that stay in registers.
	nineteen, wrap, topMask, carryBits, valueBits reg.VecVirtual
	lowBytes, highHalves                          reg.OpmaskVirtual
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
	m.topMask, m.carryBits = spread(1<<topBits-1), spread(limbBits)
	m.valueBits = spread(0x2c241c14_2c241c14) // the bytes from bits 20, 28, 36 and 44, twice
	m.lowBytes, m.highHalves = mask(0x01010101_01010101), mask(0xf0f0f0f0_f0f0f0f0)
}

func (*ifma) leave() { asm.VZEROUPPER() }

func spread(word uint64) reg.VecVirtual {
	scalar, vector := asm.GP64(), asm.ZMM()
	asm.MOVQ(operand.U64(word), scalar)
	asm.VPBROADCASTQ(scalar, vector)
	return vector
}

func mask(bits uint64) reg.OpmaskVirtual {
	scalar, k := asm.GP64(), asm.K()
	asm.MOVQ(operand.U64(bits), scalar)
	asm.KMOVQ(scalar, k)
	return k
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

// carry takes columns below 2^60 to limbs. A carry then fits a byte, which VPMULTISHIFTQB
// fetches without the port that Intel's shifts share with IFMA.
func (m *ifma) carry(columns []reg.VecVirtual) {
	for i, next := range columns[1:] {
		c := asm.ZMM()
		if os.Getenv("SHIFT") != "" {
			asm.VPSRLQ(operand.U8(limbBits), columns[i], c)
		} else {
			asm.VPMULTISHIFTQB_Z(columns[i], m.carryBits, m.lowBytes, c)
		}
		asm.VPADDQ(c, next, next)
	}
}

// add needs the limbs of a to be clear above their 52 bits.
func (m *ifma) add(sum, a, constant operand.Mem) {
	limbs := load(a)
	for i, limb := range limbs {
		asm.VPADDQ_BCST(constant.Offset(8*i), limb, limb)
	}
	m.carry(limbs)
	store(sum, limbs)
}

// multiply leaves the product below 2^255 + 2^213.
func (m *ifma) multiply(product, a, b operand.Mem, constant ...operand.Mem) {
	x, y := load(a), load(b)
	var columns [2 * ifmaLimbs]reg.VecVirtual // each stays below 12·2^52, but for the fifth
	for i := range columns {
		if len(constant) > 0 && i < ifmaLimbs {
			columns[i] = asm.ZMM()
			asm.VPBROADCASTQ(constant[0].Offset(8*i), columns[i])
		} else {
			columns[i] = zero()
		}
	}
	addProducts := func(first int) {
		for i := range x {
			for column := first; column < first+ifmaLimbs; column++ {
				if j := column - i; 0 <= j && j < ifmaLimbs {
					asm.VPMADD52LUQ(x[i], y[j], columns[column])
				}
			}
			for column := first; column < first+ifmaLimbs; column++ {
				if j := column - i - 1; 0 <= j && j < ifmaLimbs {
					asm.VPMADD52HUQ(x[i], y[j], columns[column])
				}
			}
		}
	}
	// The high half comes first, so that its carries run beside the products of the low half.
	low, high := columns[:ifmaLimbs], columns[ifmaLimbs:]
	addProducts(ifmaLimbs)
	m.carry(high)
	addProducts(0)

	// 2^260 is 19·2^5. The last column is below 2^45, so 19 times it fits a limb; shifted, it
	// leaves the fifth column below 2^56.
	const last = ifmaLimbs - 1
	top := zero()
	asm.VPMADD52LUQ(m.nineteen, high[last], top)
	asm.VPSLLQ(operand.U8(limbBits-topBits), top, top)
	for i := last - 1; i >= 0; i-- {
		asm.VPMADD52HUQ(m.wrap, high[i], low[i+1])
		asm.VPMADD52LUQ(m.wrap, high[i], low[i])
	}
	asm.VPADDQ(top, low[last], low[last])

	// 2^255 is 19.
	asm.VPSRLQ(operand.U8(topBits), low[last], top)
	asm.VPANDQ(m.topMask, low[last], low[last])
	asm.VPMADD52LUQ(m.nineteen, top, low[0])
	m.carry(low)
	store(product, low)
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

func (*ifma) test(passed reg.GPVirtual, values operand.Mem, filter object, none operand.LabelRef) {
	const lessOrEqual = operand.U8(2)
	least, within := asm.ZMM(), asm.K()
	asm.VMOVDQU64(values, least)
	for pair := 1; pair < groupPairs; pair++ {
		asm.VPMINUD(values.Offset(pair*vectorSize), least, least)
	}
	asm.VPCMPUD_BCST(lessOrEqual, filter.field("last"), least, within)
	asm.KORTESTW(within, within)
	asm.JZ(none)

	shift, cells := asm.ZMM(), asm.GP64()
	asm.VPBROADCASTD(filter.field("shift"), shift)
	asm.MOVQ(filter.field("cells"), cells)
	lowBit := spread(1<<32 | 1)
	for pair := groupPairs - 1; pair >= 0; pair-- {
		cell, index, word, k, bits := asm.ZMM(), asm.ZMM(), zero(), asm.K(), asm.GP64()
		asm.VMOVDQU64(values.Offset(pair*vectorSize), cell)
		asm.VPSRLVD(shift, cell, cell)
		asm.VPSRLD(operand.U8(5), cell, index)
		asm.KXNORW(within, within, k)
		asm.VPGATHERDD(operand.Mem{Base: cells, Index: index, Scale: 4}, k, word)
		asm.VPRORVD(cell, word, word)
		asm.VPTESTMD(lowBit, word, k)
		asm.KMOVW(k, bits.As32())
		asm.SHLQ(operand.U8(16), passed)
		asm.ORQ(bits, passed)
	}
}
