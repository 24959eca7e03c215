package cpu

const maxLimbs = 5

// limbs is a number below 2^256 in some radix, lowest limb first.
type limbs [maxLimbs]uint64

// radix is the number and the width of a path's limbs.
type radix struct {
	count, bits uint
}

func (r radix) mask() uint64 { return 1<<r.bits - 1 }

func (r radix) split(e element) (l limbs) {
	for i := range r.count {
		word, shift := i*r.bits/64, i*r.bits%64
		l[i] = e[word] >> shift
		if word+1 < uint(len(e)) {
			l[i] |= e[word+1] << (64 - shift)
		}
		l[i] &= r.mask()
	}
	return l
}

// join undoes split, and ignores whatever lies above the width of a limb.
func (r radix) join(l limbs) (e element) {
	for i := range r.count {
		word, shift, limb := i*r.bits/64, i*r.bits%64, l[i]&r.mask()
		e[word] |= limb << shift
		if word+1 < uint(len(e)) {
			e[word+1] |= limb >> (64 - shift)
		}
	}
	return e
}
