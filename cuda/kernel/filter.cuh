// The two ways to tell from a filter value that a key may match, and the exact match.
#pragma once
#include "field.cuh"

// A filter's candidates(values) has bit i set if values[i] may belong to a match.

// One prefix of five characters or more: a comparison.
struct OneTarget {
  uint32_t windowStart;

  INLINE explicit OneTarget(const Batch& batch) : windowStart((batch.target << 8) - FILTER_BELOW) {}

  template <int N>
  INLINE uint32_t candidates(const uint32_t (&values)[N]) const {
    uint32_t nearest = ~0u;
#pragma unroll
    for (int i = 0; i < N; i++) nearest = min(nearest, values[i] - windowStart);
    // So rare that checking the whole group costs less than telling its keys apart.
    return nearest < FILTER_BELOW + FILTER_ABOVE ? (1u << N) - 1 : 0;
  }
};

// Any other set: a Bloom filter in shared memory, then a bit for each target in global memory.
struct ManyTargets {
  const uint32_t *coarse, *fine;

  // The block must meet at a barrier before the first use.
  INLINE explicit ManyTargets(const Batch& batch) : fine(batch.fine) {
    __shared__ uint32_t copy[COARSE_WORDS];
    for (uint32_t i = threadIdx.x; i < COARSE_WORDS; i += blockDim.x) copy[i] = batch.coarse[i];
    coarse = copy;
  }

  // In the top bit of the result.
  INLINE uint32_t passesCoarse(uint32_t value) const {
    const uint32_t word = coarse[value >> 19];
    return __funnelshift_l(word, word, value >> 14) & __funnelshift_l(word, word, value >> 9);
  }

  INLINE uint32_t isTarget(uint32_t target) const { return __ldcg(fine + target / 32) >> target % 32 & 1; }

  template <int N>
  INLINE uint32_t candidates(const uint32_t (&values)[N]) const {
    uint32_t passed = 0;
#pragma unroll
    for (int i = N - 1; i >= 0; i--) passed = __funnelshift_l(passesCoarse(values[i]), passed, 1);
    if (passed == 0) return 0;
    uint32_t found = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
      // Near the edge of a target's interval the value may be its neighbour's.
      const uint32_t upper = (values[i] + FILTER_BELOW) >> 8, lower = (values[i] - (FILTER_ABOVE - 256)) >> 8;
      const bool live = passed >> i & 1;
      found |= ((live ? isTarget(upper) : 0) | (live && lower != upper ? isTarget(lower) : 0)) << i;
    }
    return found;
  }
};

// Runs the patterns' state machine, as internal/pattern lays it out, over the base32 of a canonical y.
INLINE bool matches(const uint32_t* automaton, const Fe& y) {
  uint32_t text[9] = {};
#pragma unroll
  for (int i = 0; i < 8; i++) text[i] = __byte_perm(y.v[i], 0, 0x0123);
  uint32_t state = 0;
  do {
    const uint32_t character = text[0] >> 27, allowed = automaton[state];
    if ((allowed >> character & 1) == 0) return false;
    state = automaton[state + 1 + __popc(allowed & ((1u << character) - 1))];
#pragma unroll
    for (int i = 0; i < 8; i++) text[i] = __funnelshift_l(text[i + 1], text[i], 5);
  } while (state != 0);
  return true;
}
