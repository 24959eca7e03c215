package cpu

var portable = &path[element]{
	name:      "portable",
	available: true,
	radix:     elementRadix,
	lanes:     1,
	set:       func(e *element, _ int, value element) { *e = value },
	get:       func(e *element, _ int) element { return *e },
	multiply:  multiplyPortable,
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

func siftPortable(work *workspace[element], t *table, f *filter, end int) (group int, passed uint64) {
	d := &work.factors[0]
	for group = end; group > 0 && passed == 0; {
		group--
		s := &t.sieves[group]
		work.u[0].multiply(&work.inverse, &work.products[group])
		work.inverse.multiply(&work.inverse, &work.cubics[group])
		for k := range groupPairs {
			if k < len(s.minusC) {
				d.add(&work.w, &s.minusC[k])
				work.u[k+1].multiply(&work.u[k], d)
			}
			work.v[k].multiply(&work.u[k], &work.rho[0])
		}
		next := 0
		for pair := range groupPairs {
			var even, odd uint64
			for k := pair; k < groupPairs; k++ {
				even += work.u[k].weigh(&s.alpha[next])
				odd += work.v[k].weigh(&s.beta[next])
				next++
			}
			plus, minus := uint32((even+odd)>>32)-f.start, uint32((even-odd)>>32)-f.start
			work.values[2*pair], work.values[2*pair+1] = plus, minus
			passed |= (f.passes(plus) | f.passes(minus)<<1) << (2 * pair)
		}
	}
	return group, passed
}
