package cpu

var portable = &path[element]{
	name:      "portable",
	available: true,
	radix:     elementRadix,
	lanes:     1,
	set:       func(e *element, _ int, value element) { *e = value },
	get:       func(e *element, _ int) element { return *e },
	multiply:  multiplyPortable,
	divide:    dividePortable,
	sift:      siftPortable,
}

func multiplyPortable(work *workspace[element], t *table) {
	a, b := &work.factors[0], &work.factors[1]
	for g := range t.cubics {
		k, d := &t.cubics[g], &work.cubics[g]
		a.add(&work.w2, &k.a)
		b.add(&work.w, &k.b)
		d.multiply(a, b)
		d.add(d, &k.c)
		work.products[g+1].multiply(&work.products[g], d)
	}
}

func dividePortable(work *workspace[element], t *table, f *filter) {
	d := &work.factors[0]
	for g := groups - 1; g >= 0; g-- {
		q, u := &t.quotients[g], [groupPairs]*element{&work.products[g], &work.laterU[0], &work.laterU[1]}
		u[0].multiply(&work.inverse, &work.products[g])
		work.inverse.multiply(&work.inverse, &work.cubics[g])
		for k := range groupPairs {
			if k < len(q.minusC) {
				d.add(&work.w, &q.minusC[k])
				u[k+1].multiply(u[k], d)
			}
			work.v[k].multiply(u[k], &work.rho[0])
		}
		next := 0
		for pair := range groupPairs {
			even, odd := -uint64(f.start)<<32, uint64(0)
			for k := pair; k < groupPairs; k++ {
				even += u[k].weigh(&q.alpha[next])
				odd += work.v[k].weigh(&q.beta[next])
				next++
			}
			work.cubics[g][pair] = (even+odd)>>32 | (even-odd)>>32<<32
		}
	}
}

func siftPortable(work *workspace[element], f *filter, passed *candidates) {
	for g := range work.cubics {
		var keys uint64
		for pair, values := range work.cubics[g][:groupPairs] {
			keys |= (f.passes(uint32(values)) | f.passes(uint32(values>>32))<<1) << (2 * pair)
		}
		passed[g] = keys
	}
}
