package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mulx holds an element in four 64-bit limbs.
type mulx struct{}

const mulxLimbs = 4

func (mulx) elementSize() int { return 8 * mulxLimbs }
func (mulx) enter()           {}
func (mulx) leave()           {}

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
	zero := asm.GP64()
	asm.XORL(zero.As32(), zero.As32()) // also clears both carries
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

func (mulx) weigh(values operand.Mem, pairs [groupPairs][]term, filter object) {
	for pair, terms := range pairs {
		even, odd := asm.GP64(), asm.GP64()
		asm.MOVL(filter.field("start"), even.As32())
		asm.SHLQ(operand.U8(32), even)
		asm.NEGQ(even)
		asm.XORL(odd.As32(), odd.As32())
		for _, t := range terms {
			addWeighed(even, t.u, t.alpha)
			addWeighed(odd, t.v, t.beta)
		}
		plus := asm.GP64()
		asm.LEAQ(operand.Mem{Base: even, Index: odd, Scale: 1}, plus)
		asm.SUBQ(odd, even)
		for minus, value := range []reg.GPVirtual{plus, even} {
			asm.SHRQ(operand.U8(32), value)
			asm.MOVL(value.As32(), values.Offset(pair*valuesSize+4*minus))
		}
	}
}

func addWeighed(sum reg.GPVirtual, element, weight operand.Mem) {
	for i := range mulxLimbs {
		high := asm.GP64()
		asm.MOVQ(element.Offset(8*i), reg.RDX)
		asm.MULXQ(weight.Offset(8*i+8), high, high)
		asm.IMULQ(weight.Offset(8*i), reg.RDX)
		asm.ADDQ(high, sum)
		asm.ADDQ(reg.RDX, sum)
	}
}

func (mulx) test(passed reg.GPVirtual, values operand.Mem, filter object, _ operand.LabelRef) {
	shift, cells := asm.GP32(), asm.GP64()
	asm.MOVL(filter.field("shift"), shift)
	asm.MOVQ(filter.field("cells"), cells)
	for key := 2*groupPairs - 1; key >= 0; key-- {
		cell, word := asm.GP32(), asm.GP64()
		asm.SHRXL(shift, values.Offset(key/2*valuesSize+key%2*4), cell)
		asm.MOVL(cell, word.As32())
		asm.SHRL(operand.U8(5), word.As32())
		asm.MOVL(operand.Mem{Base: cells, Index: word, Scale: 4}, word.As32())
		asm.BTL(cell, word.As32())
		asm.ADCQ(passed, passed)
	}
}
