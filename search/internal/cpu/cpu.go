// Package cpu runs the paired walk on the host's processor, one engine a thread.
package cpu

import (
	"sync"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/walk"
)

var shape = walk.Shape{Starts: 1, Lanes: 1, Pairs: 1024}

var table = sync.OnceValue(func() []walk.Entry { return walk.Table(shape.Pairs) })

// Open returns one engine for each thread, on the fastest path that this processor has.
func Open(threads int) []walk.Engine {
	engines := make([]walk.Engine, threads)
	for i := range engines {
		engines[i] = &engine{scratch: make([]field.Element, shape.Pairs)}
	}
	return engines
}

type engine struct {
	scratch []field.Element
}

func (*engine) Name() string      { return "CPU (portable)" }
func (*engine) Shape() walk.Shape { return shape }
func (*engine) Close() error      { return nil }

func (e *engine) Walk(starts []edwards25519.Point, span uint64, set *pattern.Set) (hits []walk.Hit, _ error) {
	centre := new(edwards25519.Point).Add(&starts[0], shape.Centre(0))
	table, stride, d, one := table(), shape.Stride(), walk.D(), new(field.Element).One()
	for round := uint64(0); round*shape.Round() < span; round++ {
		x, y := walk.Affine(centre)
		var y2, z, product, denominator, inverse, u, v, key field.Element
		y2.Square(y)
		z.Multiply(x, z.Add(one, z.Multiply(d, &y2)))
		product.One()
		for j := range table {
			e.scratch[j].Set(&product)
			product.Multiply(&product, denominator.Subtract(&table[j].C, &y2))
		}
		product.Invert(&product)
		for j := len(table) - 1; j >= 0; j-- {
			inverse.Multiply(&product, &e.scratch[j])
			product.Multiply(&product, denominator.Subtract(&table[j].C, &y2))
			u.Multiply(u.Multiply(&inverse, y), &table[j].Alpha)
			v.Multiply(v.Multiply(&inverse, &z), &table[j].Beta)
			for _, minus := range []bool{false, true} {
				if offset := shape.Offset(round, 0, j, minus); offset < span && set.Match((*[32]byte)(key.Add(&u, &v).Bytes())) {
					hits = append(hits, walk.Hit{Offset: offset})
				}
				v.Negate(&v)
			}
		}
		centre.Add(centre, stride)
	}
	return hits, nil
}
