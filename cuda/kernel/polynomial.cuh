// Polynomials on the tensor cores, and the forms in which their values are used.
#pragma once
#include <tensor_cores.cuh>

#include "field.cuh"

// w/2p as a binary fraction. Since 2p = 2^256 - 38, that is w followed by 38·w.
struct HalfFraction {
  uint32_t words[9];  // most significant first
  uint32_t carry;     // of 38·w into w

  INLINE void set(const Fe& w) {
    const uint64_t tail = 38 * (uint64_t)w.v[7] + __umulhi(38, w.v[6]);
    carry = tail >> 32;
    const Fe head = addWords(w, small(carry));
#pragma unroll
    for (int i = 0; i < 8; i++) words[i] = head.v[7 - i];
    words[8] = (uint32_t)tail;
  }

  INLINE Fe w() const {
    Fe head, minusCarry;
#pragma unroll
    for (int i = 0; i < 8; i++) head.v[i] = words[7 - i], minusCarry.v[i] = i == 0 ? -carry : (int32_t)-carry >> 31;
    return addWords(head, minusCarry);
  }
};

// A field element before its carries: limb i is low[i] + 2^16·high[i]. With at most four terms,
// each of those is below 2^31 - 2^22.
struct Uncarried {
  uint32_t low[8], high[8];

  // Adds a small number, and extraTop·2^240. The result is below 2^256 - 2^245.
  INLINE Fe carry(uint32_t extra = 0, uint32_t extraTop = 0) const {
    const uint32_t top = high[7] + extraTop;
    Fe sum, shifted;
#pragma unroll
    for (int i = 0; i < 8; i++)
      sum.v[i] = low[i], shifted.v[i] = __funnelshift_l(i > 0 ? high[i - 1] : 0, i < 7 ? high[i] : top & 0x7fff, 16);
    sum.v[0] += 19 * (top >> 15) + extra;
    return addWords(sum, shifted);
  }

  INLINE Fe carryWith(Fe constant) const {
    const uint32_t top = constant.v[7] >> 16;
    constant.v[7] &= 0xffff;
    return addWords(carry(0, top), constant);
  }
};

// Σ rows[k]·coefficients[k], for the thread's two centres.
template <int Terms>
INLINE void evaluate(Uncarried (&out)[2], const Rows* rows, const Matrix (&coefficients)[Terms]) {
  static_assert(Terms <= 4, "see Uncarried");
#pragma unroll
  for (int index = 0; index < 8 / PART_LIMBS; index++) {
    const Part part = multiplyPart<Terms>(rows, coefficients, index);
#pragma unroll
    for (int i = 0; i < PART_LIMBS; i++) {
#pragma unroll
      for (int row = 0; row < 2; row++) {
        const uint32_t *low = part.digits[i][0][row], *high = part.digits[i][1][row];
        // Spelled as a rotation, half of these shifts stay off the busy multiplier.
        out[row].low[PART_LIMBS * index + i] = low[0] + __funnelshift_l(low[1], low[1], 8);
        out[row].high[PART_LIMBS * index + i] = high[0] + (high[1] << 8);
      }
    }
  }
}
