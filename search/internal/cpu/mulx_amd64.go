package cpu

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -path mulx -out ../mulx_amd64.s

var mulx = &path[element]{
	name:      "MULX/ADX",
	available: cpu.X86.HasBMI2 && cpu.X86.HasADX && cpu.X86.HasAVX2,
	radix:     elementRadix,
	lanes:     1,
	set:       portable.set,
	get:       portable.get,
	multiply:  multiplyMULX,
	divide:    divideMULX,
	sift:      siftMULX,
}

// mulxWorkspace gives the assembly its offsets: go_asm.h lists no generic type.
type mulxWorkspace = workspace[element]

func multiplyMULX(work *mulxWorkspace, t *table)
func divideMULX(work *mulxWorkspace, t *table, f *filter)
func siftMULX(work *mulxWorkspace, f *filter, passed *candidates)
