// The sweep for cards without integer tensor cores: a thread has one centre, and a step is one
// pair of keys, at four multiplications.
#pragma once
#include "chain.cuh"
#include "curve.cuh"

struct Sweep {
  static constexpr int THREADS = 512, CHAINS = 1, GROUPS_PER_STEP = 1, PAIRS_PER_GROUP = 1;
  static constexpr uint32_t TABLE_BYTES = sizeof(ScalarStep), SHARED_BYTES = 0;
  typedef ChainSlots<THREADS, CHAINS> Slots;

  struct Lane {
    Centre centre;

    INLINE void set(const Centre& next) { centre = next; }
  };

  static INLINE uint32_t laneOf(int) { return threadIdx.x; }
  static INLINE uint32_t groupOf(uint32_t step) { return step; }

  const ScalarStep* table;
  Slots slots;
  Fe minusYSquared, rho;

  // With c below p and a canonical -y², their sum fits without a reduction.
  INLINE Sweep(const void* table, const Slots& slots, const Lane* lanes)
      : table((const ScalarStep*)table),
        slots(slots),
        minusYSquared(canonical(-lanes[threadIdx.x].centre.ySquared)),
        rho(lanes[threadIdx.x].centre.rho) {}

  INLINE void up(Fe (&product)[CHAINS]) const {
#pragma unroll 2
    for (uint32_t step = 0; step < slots.count; step++) {
      slots.put(0, step, product[0]);
      product[0] = mul(product[0], addWords(readOnly(table[step].c), minusYSquared));
    }
  }

  template <class Filter>
  INLINE void down(Fe (&inverse)[CHAINS], const Filter& filter, uint32_t (&candidates)[CHAINS]) const {
    Fe before = slots.get(0, slots.count - 1);
#pragma unroll 1
    for (int step = slots.count - 1; step >= 0; step--) {
      const ScalarStep constants = readOnly(table[step]);
      const Fe w = mul(inverse[0], before);
      before = slots.get(0, max(step - 1, 0));
      inverse[0] = mul(inverse[0], addWords(constants.c, minusYSquared));
      const uint32_t even = leadingBits(w, constants.alpha), odd = leadingBits(mul(w, rho), constants.beta);
      const uint32_t values[2] = {even + odd, even - odd};
      if (const uint32_t keys = filter.candidates(values)) slots.putCandidate(0, candidates[0]++, {w, (uint32_t)step, keys});
    }
  }
};
