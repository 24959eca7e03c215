package cuda

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func power(n uint) *big.Int { return new(big.Int).Lsh(big.NewInt(1), n) }

func littleEndian(n *big.Int) []byte {
	b := n.FillBytes(make([]byte, 32))
	slices.Reverse(b)
	return b
}

func number(b []byte) *big.Int {
	b = slices.Clone(b)
	slices.Reverse(b)
	return new(big.Int).SetBytes(b)
}

// edgeValues are the operands that carry furthest, which random keys never meet.
func edgeValues() (values []*big.Int) {
	for _, near := range []*big.Int{power(6), power(224), power(255), new(big.Int).Sub(power(256), big.NewInt(20))} {
		for _, by := range []int64{-64, -63, -20, -19, -18, -1, 0, 18, 19} {
			values = append(values, new(big.Int).Add(near, big.NewInt(by)))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		var limbs []byte
		for range 8 {
			limbs = append(limbs, bytes.Repeat([]byte{[]byte{0, 0xff, 0xff, byte(random.Uint32())}[random.IntN(4)]}, 4)...)
		}
		values = append(values, number(limbs))
	}
	return values
}

func TestKernelArithmeticOnEdgeValues(t *testing.T) {
	program := filepath.Join(t.TempDir(), "field")
	compiler := exec.Command("g++", "-std=c++17", "-O1", "-fno-strict-aliasing", "-DCAPABILITY=90",
		"-I../internal/standin/src", "-Ikernel", "-o", program, "testdata/field.cc")
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var input []byte
	for _, a := range edgeValues() {
		for _, b := range edgeValues() {
			input = slices.Concat(input, littleEndian(a), littleEndian(b))
		}
	}
	run := exec.Command(program)
	run.Stdin = bytes.NewReader(input)
	output, err := run.Output()
	if err != nil || len(output) != 4*len(input) {
		t.Fatalf("%d bytes of results for %d of operands: %v", len(output), len(input), err)
	}
	for operands := range slices.Chunk(input, 64) {
		checkArithmetic(t, operands, output[:256])
		output = output[256:]
	}
}

func checkArithmetic(t *testing.T, operands, results []byte) {
	t.Helper()
	z := func() *big.Int { return new(big.Int) }
	result := func(i int) *big.Int { return number(results[32*i:][:32]) }
	a, b, p := number(operands[:32]), number(operands[32:]), z().Sub(power(255), big.NewInt(19))
	byteSum := int64(0)
	for _, digit := range operands[:32] {
		byteSum += int64(digit)
	}
	product, matrixSum := z().Mul(a, b), z().Mul(b, big.NewInt(4*byteSum))
	reduced := z().Add(power(255), power(230))

	for i, c := range []struct {
		name        string
		want, bound *big.Int
	}{
		{"product", product, reduced},
		{"sum", z().Add(a, b), reduced},
		{"difference", z().Sub(a, b), reduced},
		{"canonical product", product, p},
		{"carry", z().Add(matrixSum, big.NewInt(1)), power(256)},
		{"carry with a constant", z().Add(matrixSum, product), power(256)},
		{"w from its fraction", product, reduced},
	} {
		if got := result(i); z().Mod(z().Sub(got, c.want), p).Sign() != 0 || got.Cmp(c.bound) >= 0 {
			t.Fatalf("%s of %x and %x is %x", c.name, a, b, got)
		}
	}
	exact := z().Div(z().Lsh(z().Mul(a, result(0)), 31), p)
	if short := z().Mod(z().Sub(exact, result(7)), power(32)); short.Int64() > filterBelow/6 {
		t.Fatalf("the leading bits for %x and %x are %d too small", a, b, short)
	}
}
