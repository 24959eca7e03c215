package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// machine is the field arithmetic of an instruction set. Elements stay in memory between steps,
// and are below 2^256; constants are below 2^255.
type machine interface {
	elementSize() int
	// enter loads constants.
	enter()
	// tune may reorder a finished function.
	tune(*ir.Function)
	// add sets sum to a + constant, for a below 2^255.
	add(sum, a, constant operand.Mem)
	// multiply sets product to a·b, plus the constant if there is one. It may overwrite a or b.
	multiply(product, a, b operand.Mem, constant ...operand.Mem)
	// prepare may fill the elements after a factor, to speed up scale, which multiplies by it.
	prepare(factor operand.Mem)
	scale(product, a, factor operand.Mem)
	// weigh stores the two values of each pair, the sum of its evens ± that of its odds.
	weigh(values operand.Mem, evens, odds []term, filter object)
	// test sets the bit in passed of each value that passes. It may jump to none, with passed unchanged.
	test(passed reg.GPVirtual, values operand.Mem, filter object, none operand.LabelRef)
}

// term is a u or a v, with its weight for each of the first pairs.
type term struct {
	element operand.Mem
	weights []operand.Mem
}

// In both loops a multiplication seldom needs the result of the one before it, so that the
// carries of one can overlap the products of the next.

func multiplyLoop(name string, m machine) {
	asm.Function("multiply" + strings.ToUpper(name))
	asm.SignatureExpr("func(work, t *byte)")
	size := m.elementSize()
	work := argument("work", name+"Workspace")
	link := argument("work", work.typeName) // moves an element a group
	cubic := argument("t", "cubic")
	cubic.advance("table_cubics")
	last, t := asm.AllocLocal(8), asm.GP64()
	asm.LEAQ(work.offset(fmt.Sprintf("(const_groups-1)*%d", size)), t)
	asm.MOVQ(t, last)
	m.enter()
	m.prepare(work.field("rho"))

	evaluate := func(d operand.Mem) {
		asm.Comment("D = (w² + a)·(w + b) + c")
		factors := work.field("factors")
		m.add(factors, work.field("w2"), cubic.field("a"))
		m.add(factors.Offset(size), work.field("w"), cubic.field("b"))
		m.multiply(d, factors, factors.Offset(size), cubic.field("c"))
		cubic.advance("cubic__size")
	}
	accumulate := func() {
		asm.Comment("next product = product·D")
		m.multiply(link.field("products").Offset(size), link.field("products"), link.field("cubics"))
	}

	evaluate(link.field("cubics"))
	asm.Label("loop")
	evaluate(link.field("cubics").Offset(size))
	accumulate()
	asm.ADDQ(operand.U32(size), link.pointer)
	asm.CMPQ(link.pointer, last)
	asm.JNE(operand.LabelRef("loop"))
	accumulate()
	asm.VZEROUPPER()
	asm.RET()
}

func siftLoop(name string, m machine) {
	asm.Function("sift" + strings.ToUpper(name))
	asm.SignatureExpr("func(work, t, f *byte, end int) (group int, passed uint64)")
	size := m.elementSize()
	work := argument("work", name+"Workspace")
	link := argument("work", work.typeName) // moves an element a group
	sieve := argument("t", "sieve")
	group, end, t := asm.AllocLocal(8), asm.Load(asm.Param("end"), asm.GP64()), asm.GP64()
	asm.MOVQ(end, group)
	asm.IMUL3Q(operand.U32(size), end, t)
	asm.ADDQ(t, link.pointer)
	asm.IMUL3Q(operand.U32(sieveSize), end, t)
	asm.LEAQ(sieve.offset("table_sieves").Idx(t, 1), sieve.pointer)
	m.enter()

	asm.Label("loop")
	asm.SUBQ(operand.U32(size), link.pointer)
	asm.SUBQ(operand.U32(sieveSize), sieve.pointer)
	asm.DECQ(group)
	divide(m, work, link, sieve)
	asm.Comment("the filter")
	evens, odds := terms(work.field("u"), size, sieve.field("alpha")), terms(work.field("v"), size, sieve.field("beta"))
	filter := argument("f", "filter")
	m.weigh(work.field("values"), evens, odds, filter)

	passed := asm.GP64()
	asm.XORL(passed.As32(), passed.As32())
	m.test(passed, work.field("values"), filter, "next")
	asm.TESTQ(passed, passed)
	asm.JNZ(operand.LabelRef("done"))
	asm.Label("next")
	asm.CMPQ(link.pointer, work.pointer)
	asm.JNE(operand.LabelRef("loop"))

	asm.Label("done")
	asm.Store(passed, asm.Return("passed"))
	asm.MOVQ(group, t)
	asm.Store(t, asm.Return("group"))
	asm.VZEROUPPER()
	asm.RET()
}

// divide computes a group's u and v, and moves the inverse on to the group below.
func divide(m machine, work, link, sieve object) {
	size := m.elementSize()
	u := func(k int) operand.Mem { return work.field("u").Offset(k * size) }
	v := func(k int) operand.Mem { return work.field("v").Offset(k * size) }
	inverse := work.field("inverse")

	asm.Comment("u[0] = inverse·product")
	m.multiply(u(0), inverse, link.field("products"))
	asm.Comment("inverse = inverse·D")
	m.multiply(inverse, inverse, link.field("cubics"))
	for k := range groupPairs {
		if k+1 < groupPairs {
			asm.Commentf("u[%d] = u[%d]·(w − C)", k+1, k)
			d := work.field("factors").Offset(k * size)
			m.add(d, work.field("w"), sieve.field("minusC").Offset(k*limbsSize))
			m.multiply(u(k+1), u(k), d)
		}
		asm.Commentf("v[%d] = u[%[1]d]·rho", k)
		m.scale(v(k), u(k), work.field("rho"))
	}
}

func terms(elements operand.Mem, size int, weights operand.Mem) []term {
	all := make([]term, groupPairs)
	for pair := range all {
		all[pair].element = elements.Offset(pair * size)
		for k := pair; k < groupPairs; k++ {
			all[k].weights = append(all[k].weights, weights)
			weights = weights.Offset(weightSize)
		}
	}
	return all
}
