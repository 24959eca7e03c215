package cuda

import (
	"slices"

	"filippo.io/edwards25519/field"

	"github.com/onionctl/onionctl/cuda/internal/driver"
	"github.com/onionctl/onionctl/internal/walk"
)

// uploadPairs writes the constants of the exact check, which divides by 1 − y²/C where the table has
// C − y². The sweep's w for a pair's group is y/Π(1 − y²/C), divided by what scale returns.
func uploadPairs(to driver.Pointer, entries []walk.Entry, scale func(pair int) *field.Element) error {
	pairs := make([]pair, len(entries))
	for j, e := range entries {
		factor := scale(j)
		factor.Multiply(factor, &e.OverC)
		pairs[j] = pair{
			gamma: elementOf(&e.OverC),
			alpha: elementOf(e.Alpha.Multiply(&e.Alpha, factor)),
			beta:  elementOf(e.Beta.Multiply(&e.Beta, factor)),
		}
	}
	return driver.Upload(to, pairs)
}

func fillScalarTable(_ driver.Module, memory batch, entries []walk.Entry) error {
	var steps []scalarStep
	for group := range slices.Chunk(entries, 3) {
		t := walk.NewTriple([3]walk.Entry(group))
		step := scalarStep{a: elementOf(&t.A), b: elementOf(&t.B), c: elementOf(&t.C)}
		for k := range step.minusC {
			step.minusC[k] = elementOf(&t.MinusC[k])
		}
		for i := range step.alpha {
			step.alpha[i], step.beta[i] = fractionWords(&t.Alpha[i]), fractionWords(&t.Beta[i])
		}
		steps = append(steps, step)
	}
	if err := driver.Upload(memory.table, steps); err != nil {
		return err
	}
	return uploadPairs(memory.pairs, entries, func(pair int) *field.Element {
		group, product := entries[pair-pair%3:], new(field.Element)
		return product.Multiply(&group[0].C, product.Multiply(&group[1].C, &group[2].C))
	})
}

func fractionWords(k *field.Element) (words [9]uint32) {
	fraction := walk.Fraction(k, 0, 32*uint(len(words)))
	for i := range slices.Backward(words[:]) {
		words[i] = uint32(fraction.Uint64())
		fraction.Rsh(fraction, 32)
	}
	return words
}

func fillTensorTable(module driver.Module, memory batch, entries []walk.Entry) error {
	if err := uploadPairs(memory.pairs, entries, func(int) *field.Element { return new(field.Element).One() }); err != nil {
		return err
	}
	build, err := module.Kernel("buildTable")
	if err != nil {
		return err
	}
	const threadsPerStep = 128
	return driver.Run(build, int(memory.steps), threadsPerStep, 0, memory)
}
