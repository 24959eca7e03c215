// Reads pairs of field elements and writes what the kernel's arithmetic makes of each; field_test.go checks it.
#include <stdio.h>

#include "polynomial.cuh"

__thread Index threadIdx;

int main() {
  for (Fe in[2]; fread(in, sizeof in, 1, stdin) == 1;) {
    const Fe a = in[0], b = in[1], product = mul(a, b);
    // Four terms, each a times a matrix whose every row is b.
    Rows rows[4];
    Matrix matrices[4];
    for (int k = 0; k < 4; k++) {
      rows[k].load(a, a);
      for (int row = 0; row < 32; row++)
        for (int digit = 0; digit < 32; digit++) matrices[k].bytes[Matrix::place(row, 0, digit)] = ((const uint8_t*)&b)[digit];
    }
    Uncarried sums[2];
    evaluate(sums, rows, matrices);
    HalfFraction fraction;
    fraction.set(product);
    const Fe out[] = {product,
                      a + b,
                      a - b,
                      canonical(product),
                      sums[0].carry(1),
                      sums[1].carryWith(canonical(product)),
                      fraction.w(),
                      small(leadingBits(a, fraction.words))};
    fwrite(out, sizeof out, 1, stdout);
  }
}
