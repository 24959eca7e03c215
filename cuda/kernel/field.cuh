// Arithmetic modulo p = 2^255 - 19. Operands are any Fe; results are below 2^255 + 2^230.
#pragma once
#include <intrinsics.cuh>

INLINE Fe small(uint32_t n) { return {{n}}; }

// a + b as integers, modulo 2^256.
INLINE Fe addWords(Fe a, const Fe& b) {
  addTo<8>(a.v, b.v);
  return a;
}

INLINE Fe mul(const Fe& a, const Fe& b) {
  uint32_t even[16] = {}, odd[16] = {};  // odd[k] has the weight of limb k + 1
#pragma unroll
  for (int i = 0; i < 8; i += 2) {
    if (i == 0)
      multiplyRow<false>(even, a.v, b.v[0]);
    else
      multiplyRow<true>(even + i, a.v, b.v[i]);
    multiplyRow<false>(odd + i, a.v + 1, b.v[i]);
    multiplyRow<true>(odd + i, a.v, b.v[i + 1]);
    multiplyRow<false>(even + i + 2, a.v + 1, b.v[i + 1]);
  }
  addTo<15>(even + 1, odd);
  // 2^256 is 38. What passes bit 255 in the top limb is folded first, so one carry chain is enough.
  const uint64_t top = wideProduct(even[15], 38) + even[7];
  Fe low = {{even[0], even[1], even[2], even[3], even[4], even[5], even[6], 0}}, rest;
  multiplyRow<false>(low.v, even + 8, 38);
  rest.v[0] = 19 * (uint32_t)(top >> 31), rest.v[7] = top & 0x7fffffff;
#pragma unroll
  for (int i = 1; i < 7; i += 2) {
    const uint64_t product = wideProduct(even[8 + i], 38);
    rest.v[i] = product, rest.v[i + 1] = product >> 32;
  }
  return addWords(low, rest);
}

// For all but the sweeps: one copy of the code keeps the driver's compilation short.
OUTLINE Fe operator*(Fe a, Fe b) { return mul(a, b); }

INLINE Fe operator+(const Fe& a, const Fe& b) {
  uint32_t s[9] = {}, t[9] = {};
#pragma unroll
  for (int i = 0; i < 8; i++) s[i] = a.v[i], t[i] = b.v[i];
  addTo<9>(s, t);
  const uint32_t top = __funnelshift_l(s[7], s[8], 1);
  return addWords({{s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7] & 0x7fffffff}}, small(19 * top));
}

// The complement of b is 2^256 - 1 - b, which is 37 - b.
INLINE Fe operator-(Fe b) {
#pragma unroll
  for (int i = 0; i < 8; i++) b.v[i] = ~b.v[i];
  return b + Fe{{0xffffffed - 37, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, 0x7fffffff}};
}

INLINE Fe operator-(const Fe& a, const Fe& b) { return a + -b; }

// The value below p, for an a below 2p.
INLINE Fe canonical(const Fe& a) {
  Fe reduced = addWords(a, small(19));
  if (reduced.v[7] >> 31 == 0) return a;
  reduced.v[7] &= 0x7fffffff;
  return reduced;
}

OUTLINE Fe squareThenMul(Fe a, int squarings, Fe b) {
#pragma unroll 1
  while (squarings--) a = mul(a, a);
  return a * b;
}

// a^(p-2); xN is a^(2^N - 1).
INLINE Fe invert(const Fe& a) {
  const Fe a2 = a * a, a9 = squareThenMul(a2, 2, a), a11 = a9 * a2;
  const Fe x5 = squareThenMul(a11, 1, a9), x10 = squareThenMul(x5, 5, x5), x20 = squareThenMul(x10, 10, x10);
  const Fe x50 = squareThenMul(squareThenMul(x20, 20, x20), 10, x10), x100 = squareThenMul(x50, 50, x50);
  return squareThenMul(squareThenMul(squareThenMul(x100, 100, x100), 50, x50), 5, a11);
}

// The first 32 bits of the fractional part of n·f, less than 9 too small. f is a fraction in nine
// words, most significant first.
INLINE uint32_t leadingBits(const Fe& n, const uint32_t* f) {
  uint64_t low = 0;
  uint32_t high = 0;
#pragma unroll
  for (int i = 0; i < 8; i++) low += wideProduct(n.v[i], f[i + 1]), high += n.v[i] * f[i];
  return high + (uint32_t)(low >> 32);
}
