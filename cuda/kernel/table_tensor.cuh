// Builds the tensor sweep's table, which is some hundred times the size of the pairs it comes from.
#pragma once
#include "sweep_tensor.cuh"

// Writes row `byte` of a group's columns in the matrix: the 32 bytes of a product.
INLINE void writeRow(Matrix& matrix, uint32_t group, uint32_t byte, const Fe& product) {
#pragma unroll
  for (int digit = 0; digit < 32; digit++)
    matrix.bytes[Matrix::place(byte, group, digit)] = product.v[digit / 4] >> digit % 4 * 8;
}

// The coefficients of the product of 1 - gamma·t over a group's pairs, but for one if it is among them.
INLINE void expand(Fe (&coefficients)[Sweep::G + 1], const Pair* pairs, int leftOut) {
  for (int k = 0; k <= Sweep::G; k++) coefficients[k] = small(k == 0);
#pragma unroll 1
  for (int pair = 0; pair < Sweep::G; pair++) {
    if (pair == leftOut) continue;
#pragma unroll 1
    for (int k = Sweep::G; k > 0; k--) coefficients[k] = coefficients[k] - pairs[pair].gamma * coefficients[k - 1];
  }
}

// A block of 128 threads for each step: one for each of its groups and each row of the matrices.
extern "C" __global__ void buildTable(const Batch batch) {
  const uint32_t group = threadIdx.x / 32, byte = threadIdx.x % 32;
  const Pair* pairs = batch.pairs + (Sweep::GROUPS_PER_STEP * blockIdx.x + group) * Sweep::G;
  Sweep::Denominator* denominators = (Sweep::Denominator*)batch.table;
  // The filter reads y/2^24.
  const Fe overFilter = {{0xfffffff8, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0x35e50d7f}};
  Fe weight = small(0), coefficients[Sweep::G + 1];
  weight.v[byte / 4] = 1u << byte % 4 * 8;

  expand(coefficients, pairs, -1);
#pragma unroll 1
  for (int k = 0; k < Sweep::G; k++) writeRow(denominators[blockIdx.x].terms[k], group, byte, coefficients[k + 1] * weight);
#pragma unroll 1
  for (int pair = 0; pair < Sweep::G; pair++) {
    Sweep::Numerators& numerators = ((Sweep::Numerators*)(denominators + batch.steps))[Sweep::G * blockIdx.x + pair];
    const Fe alpha = pairs[pair].alpha * overFilter, beta = pairs[pair].beta * overFilter;
    if (byte == 0) numerators.evenConstant[group] = canonical(alpha);
    expand(coefficients, pairs, pair);
#pragma unroll 1
    for (int k = 0; k < Sweep::G; k++) {
      const Fe weighted = coefficients[k] * weight;
      if (k > 0) writeRow(numerators.even[k - 1], group, byte, alpha * weighted);
      writeRow(numerators.odd[k], group, byte, beta * weighted);
    }
  }
}
