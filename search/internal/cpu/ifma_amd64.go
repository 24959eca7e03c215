package cpu

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -path ifma -out ../ifma_amd64.s

var ifma = &path[vector]{
	name:      "AVX-512 IFMA",
	available: cpu.X86.HasAVX512IFMA && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW,
	radix:     vectorRadix,
	lanes:     maxStarts,
	set:       (*vector).set,
	get:       (*vector).get,
	multiply:  multiplyIFMA,
	divide:    divideIFMA,
	sift:      siftIFMA,
}

// ifmaWorkspace gives the assembly its offsets: go_asm.h lists no generic type.
type ifmaWorkspace = workspace[vector]

func multiplyIFMA(work *ifmaWorkspace, t *table)
func divideIFMA(work *ifmaWorkspace, t *table, f *filter)
func siftIFMA(work *ifmaWorkspace, f *filter, passed *candidates)

// vector is eight numbers below 2^256, limb by limb. A limb is the low 52 bits of its word, which
// are all that IFMA reads. The rest is zero after set, but arbitrary after a multiplication.
type vector [maxLimbs][maxStarts]uint64

var vectorRadix = radix{count: maxLimbs, bits: 52}

func (v *vector) set(lane int, value element) {
	for i, limb := range vectorRadix.split(value) {
		v[i][lane] = limb
	}
}

func (v *vector) get(lane int) element {
	var l limbs
	for i := range l {
		l[i] = v[i][lane]
	}
	return vectorRadix.join(l)
}
