package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mulx holds an element in four 64-bit limbs. The filter runs on AVX2, whose multipliers would idle otherwise.
type mulx struct{}

const mulxLimbs = 4

func (mulx) elementSize() int { return 8 * mulxLimbs }
func (mulx) enter()           {}

func (mulx) tune(*ir.Function)   {}
func (mulx) prepare(operand.Mem) {}

func (m mulx) scale(product, a, factor operand.Mem) { m.multiply(product, a, factor) }

func (mulx) add(sum, a, constant operand.Mem) {
	for i := range mulxLimbs {
		limb := asm.GP64()
		asm.MOVQ(a.Offset(8*i), limb)
		addInChain(i, constant.Offset(8*i), limb)
		asm.MOVQ(limb, sum.Offset(8*i))
	}
}

// addInChain is the addition for limb i of a longer number.
func addInChain(i int, from, to operand.Op) {
	if i == 0 {
		asm.ADDQ(from, to)
	} else {
		asm.ADCQ(from, to)
	}
}

// multiply leaves the product below 2^255 + 2^11.
func (mulx) multiply(product, a, b operand.Mem, constant ...operand.Mem) {
	var row []operand.Op
	for i := range mulxLimbs {
		row = append(row, b.Offset(8*i))
	}
	var r []operand.Op
	for _, k := range constant {
		for i := range mulxLimbs {
			r = append(r, asm.GP64())
			asm.MOVQ(k.Offset(8*i), r[i])
		}
	}
	for i := range mulxLimbs {
		asm.MOVQ(a.Offset(8*i), reg.RDX)
		if r == nil {
			r = firstRow(row)
		} else {
			r = append(r, addRow(r[i:], row))
		}
	}

	// 2^256 is 38, which leaves at most 38 in the fifth limb; 2^255 is 19.
	asm.MOVL(operand.U32(38), reg.EDX)
	top := addRow(r[:mulxLimbs], r[mulxLimbs:])
	asm.BTRQ(operand.U8(63), r[mulxLimbs-1])
	asm.ADCQ(top, top)
	asm.IMUL3Q(operand.U8(19), top, top)
	carried := operand.Op(top)
	for i := range mulxLimbs {
		addInChain(i, carried, r[i])
		asm.MOVQ(r[i], product.Offset(8*i))
		carried = operand.U8(0)
	}
}

// firstRow returns the limbs of RDX·row.
func firstRow(row []operand.Op) []operand.Op {
	r := []operand.Op{asm.GP64(), asm.GP64()}
	asm.MULXQ(row[0], r[0], r[1])
	for i, limb := range row[1:] {
		low, high := asm.GP64(), asm.GP64()
		asm.MULXQ(limb, low, high)
		addInChain(i, low, r[i+1])
		r = append(r, high)
	}
	asm.ADCQ(operand.U8(0), r[len(row)])
	return r
}

// addRow adds RDX·row to r, on two chains of carries, and returns the limb above r.
func addRow(r, row []operand.Op) (high reg.GPVirtual) {
	zero := zeroWord()
	for i, limb := range row {
		if i > 0 {
			asm.ADOXQ(high, r[i])
		}
		low := asm.GP64()
		high = asm.GP64()
		asm.MULXQ(limb, low, high)
		asm.ADCXQ(low, r[i])
	}
	asm.ADOXQ(zero, high)
	asm.ADCXQ(zero, high)
	return high
}

// swapHalves is the shuffle that exchanges the halves of each 64-bit lane.
const swapHalves = operand.U8(0b10_11_00_01)

func (mulx) weigh(values operand.Mem, evens, odds []term, filter object) {
	even, odd := weighAVX2(evens), weighAVX2(odds)

	// Sum each vector's parts, into even and odd of pair 0, pair 1, pair 2, and pair 2 again.
	for pair := range groupPairs {
		asm.VPHADDD(odd[pair], even[pair], even[pair])
	}
	first, second, sums, swapped := even[0], even[2], asm.YMM(), asm.YMM()
	asm.VPHADDD(even[1], first, first)
	asm.VPHADDD(second, second, second)
	asm.VPERM2I128(operand.U8(0x21), second, first, sums)
	asm.VPBLENDD(operand.U8(0xf0), second, first, first)
	asm.VPADDD(first, sums, sums)

	plus, minus, start := asm.YMM(), asm.YMM(), asm.YMM()
	asm.VPBROADCASTD(filter.field("start"), start)
	asm.VPSHUFD(swapHalves, sums, swapped)
	asm.VPSUBD(start, swapped, swapped)
	asm.VPADDD(sums, swapped, plus)
	asm.VPSUBD(sums, swapped, minus)
	asm.VPBLENDD(operand.U8(0xaa), minus, plus, plus)
	asm.VMOVDQU(plus, values)
}

// weighAVX2 returns each pair's sum in eight parts of 32 bits. It reads elements and weights in
// 32-bit words, so word i of a weight lies at index i^1.
func weighAVX2(terms []term) (sums [groupPairs]reg.VecVirtual) {
	var wide [groupPairs]reg.VecVirtual
	for _, t := range terms {
		limbs, swapped := asm.YMM(), asm.YMM()
		asm.VMOVDQU(t.element, limbs)
		asm.VPSHUFD(swapHalves, limbs, swapped)
		for pair, weight := range t.weights {
			low, evenLimbs, oddLimbs := asm.YMM(), asm.YMM(), asm.YMM()
			asm.VPMULLD(weight, swapped, low)                  // limb i by word i
			asm.VPMULUDQ(weight, limbs, evenLimbs)             // by word i+1, for even i
			asm.VPMULUDQ(weight.Offset(12), swapped, oddLimbs) // and for odd i
			asm.VPADDQ(oddLimbs, evenLimbs, evenLimbs)
			if sums[pair] != nil {
				asm.VPADDD(sums[pair], low, low)
				asm.VPADDQ(wide[pair], evenLimbs, evenLimbs)
			}
			sums[pair], wide[pair] = low, evenLimbs
		}
	}
	for pair, sum := range sums {
		asm.VPSRLQ(operand.U8(32), wide[pair], wide[pair])
		asm.VPADDD(wide[pair], sum, sum)
	}
	return sums
}

func (mulx) test(keys reg.GPVirtual, values operand.Mem, filter object, none operand.LabelRef) {
	within := asm.YMM()
	asm.VPBROADCASTD(filter.field("last"), within)
	asm.VPMINUD(values, within, within)
	asm.VPCMPEQD(values, within, within)
	asm.VPTEST(within, within)
	asm.JZ(none)

	shift, fineShift, cells := asm.GP32(), asm.GP32(), asm.GP64()
	asm.MOVL(filter.field("shift"), shift)
	asm.MOVL(filter.field("fineShift"), fineShift)
	asm.MOVQ(filter.field("cells"), cells)
	for key := 2*groupPairs - 1; key >= 0; key-- {
		cell, fine, word := asm.GP32(), asm.GP32(), asm.GP64()
		asm.SHRXL(shift, values.Offset(4*key), cell)
		asm.SHRXL(fineShift, values.Offset(4*key), fine)
		asm.MOVL(cell, word.As32())
		asm.SHRL(operand.U8(5), word.As32())
		asm.MOVL(operand.Mem{Base: cells, Index: word, Scale: 4}, word.As32())
		asm.SHRXL(cell, word.As32(), cell)
		asm.SHRXL(fine, word.As32(), fine)
		asm.ANDL(fine, cell)
		asm.SHRL(operand.U8(1), cell)
		asm.ADCQ(keys, keys)
	}
}
