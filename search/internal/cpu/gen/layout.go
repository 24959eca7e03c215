package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// What go_asm.h doesn't tell of the types in package cpu.
const (
	groupPairs = 3
	limbsSize  = 5 * 8
	weightSize = 6 * 8
)

// object is a register that points to a struct of package cpu.
type object struct {
	typeName string
	pointer  reg.GPVirtual
}

func (o object) field(name string) operand.Mem { return o.offset(o.typeName + "_" + name) }

// argument loads a pointer that the function was given.
func argument(name, typeName string) object {
	o := object{typeName, asm.GP64()}
	asm.Load(asm.Param(name), o.pointer)
	return o
}

// offset returns the pointer plus an expression over the constants of go_asm.h, for LEAQ.
func (o object) offset(expression string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: expression}, Base: o.pointer}
}

func (o object) advance(expression string) { asm.LEAQ(o.offset(expression), o.pointer) }
