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
	// test sets the bit in keys, which is zero, of each value that passes. If there is none it may jump.
	test(keys reg.GPVirtual, values operand.Mem, filter object, none operand.LabelRef)
}

// term is a u or a v, with its weight for each of the first pairs.
type term struct {
	element operand.Mem
	weights []operand.Mem
}

// In multiply and divide a multiplication seldom needs the result of the one before it, so
// that the carries of one can overlap the products of the next.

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

func divideLoop(name string, m machine) {
	asm.Function("divide" + strings.ToUpper(name))
	asm.SignatureExpr("func(work, t, f *byte)")
	size := m.elementSize()
	work := argument("work", name+"Workspace")
	link := argument("work", work.typeName) // moves an element a group
	link.advance(fmt.Sprintf("const_groups*%d", size))
	quotients := argument("t", "quotients")
	quotients.advance("table_quotients+const_groups*quotients__size")
	m.enter()

	inverse := work.field("inverse")
	u := [groupPairs]operand.Mem{link.field("products")}
	var v [groupPairs]operand.Mem

	asm.Label("loop")
	asm.SUBQ(operand.U32(size), link.pointer)
	quotients.advance("-quotients__size")
	asm.Comment("u[0] = inverse·product")
	m.multiply(u[0], inverse, link.field("products"))
	asm.Comment("inverse = inverse·D")
	m.multiply(inverse, inverse, link.field("cubics"))
	for k := range groupPairs {
		if k+1 < groupPairs {
			asm.Commentf("u[%d] = u[%d]·(w − C)", k+1, k)
			d := work.field("factors").Offset(k * size)
			m.add(d, work.field("w"), quotients.field("minusC").Offset(k*limbsSize))
			u[k+1] = work.field("laterU").Offset(k * size)
			m.multiply(u[k+1], u[k], d)
		}
		asm.Commentf("v[%d] = u[%[1]d]·rho", k)
		v[k] = work.field("v").Offset(k * size)
		m.scale(v[k], u[k], work.field("rho"))
	}
	asm.Comment("the filter values")
	m.weigh(link.field("cubics"), terms(u, quotients.field("alpha")), terms(v, quotients.field("beta")), argument("f", "filter"))
	asm.CMPQ(link.pointer, work.pointer)
	asm.JNE(operand.LabelRef("loop"))
	asm.VZEROUPPER()
	asm.RET()
}

func terms(elements [groupPairs]operand.Mem, weights operand.Mem) []term {
	all := make([]term, groupPairs)
	for pair := range all {
		all[pair].element = elements[pair]
		for k := pair; k < groupPairs; k++ {
			all[k].weights = append(all[k].weights, weights)
			weights = weights.Offset(weightSize)
		}
	}
	return all
}

func siftLoop(name string, m machine) {
	asm.Function("sift" + strings.ToUpper(name))
	asm.SignatureExpr("func(work, f, passed *byte)")
	link := argument("work", name+"Workspace") // moves an element a group
	filter, passed, end := argument("f", "filter"), argument("passed", "candidates"), asm.GP64()
	asm.LEAQ(passed.offset("const_groups*8"), end)

	asm.Label("loop")
	keys := zeroWord()
	m.test(keys, link.field("cubics"), filter, "next")
	asm.Label("next")
	asm.MOVQ(keys, operand.Mem{Base: passed.pointer})
	asm.ADDQ(operand.U32(m.elementSize()), link.pointer)
	asm.ADDQ(operand.U8(8), passed.pointer)
	asm.CMPQ(passed.pointer, end)
	asm.JNE(operand.LabelRef("loop"))
	asm.VZEROUPPER()
	asm.RET()
}

// zeroWord also clears the flags.
func zeroWord() reg.GPVirtual {
	r := asm.GP64()
	asm.XORL(r.As32(), r.As32())
	return r
}
