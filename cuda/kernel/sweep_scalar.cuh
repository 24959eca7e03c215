// The sweep for cards without integer tensor cores: a thread has one centre, and a step is three
// pairs of keys, at nine multiplications. internal/walk's Triple gives the formulas.
#pragma once
#include "chain.cuh"
#include "curve.cuh"

struct Sweep {
  static constexpr int THREADS = 512, CHAINS = 1, GROUPS_PER_STEP = 1, PAIRS_PER_GROUP = 3;
  static constexpr uint32_t TABLE_BYTES = sizeof(ScalarStep), SHARED_BYTES = 0;
  // A step keeps its denominator beside the chain's slot.
  static constexpr int CHAIN = 0, DENOMINATOR = 1;
  typedef ChainSlots<THREADS, 2> Slots;

  struct Lane {
    Centre centre;

    INLINE void set(const Centre& next) { centre = next; }
  };

  static INLINE uint32_t laneOf(int) { return threadIdx.x; }
  static INLINE uint32_t groupOf(uint32_t step) { return step; }

  const ScalarStep* table;
  Slots slots;
  Fe w, rho;

  // Canonical, so that its sum with a constant of the table fits without a reduction.
  INLINE Sweep(const void* table, const Slots& slots, const Lane* lanes)
      : table((const ScalarStep*)table),
        slots(slots),
        w(canonical(lanes[threadIdx.x].centre.ySquared)),
        rho(lanes[threadIdx.x].centre.rho) {}

  INLINE void up(Fe (&product)[CHAINS]) const {
    const Fe wSquared = canonical(w * w);
#pragma unroll 1
    for (uint32_t step = 0; step < slots.count; step++) {
      const ScalarStep& k = table[step];
      const Fe denominator = mul(addWords(wSquared, readOnly(k.a)), addWords(w, readOnly(k.b))) + readOnly(k.c);
      slots.put(CHAIN, step, product[CHAIN]);
      slots.put(DENOMINATOR, step, denominator);
      product[CHAIN] = mul(product[CHAIN], denominator);
    }
  }

  template <class Filter>
  INLINE void down(Fe (&inverse)[CHAINS], const Filter& filter, uint32_t (&candidates)[CHAINS]) const {
    inverse[CHAIN] = -inverse[CHAIN];
    Fe before = slots.get(CHAIN, slots.count - 1);
#pragma unroll 1
    for (int step = slots.count - 1; step >= 0; step--) {
      const ScalarStep constants = readOnly(table[step]);
      const Fe denominator = slots.get(DENOMINATOR, step), first = mul(inverse[CHAIN], before);
      inverse[CHAIN] = mul(inverse[CHAIN], denominator);
      before = slots.get(CHAIN, max(step - 1, 0));

      uint32_t even[PAIRS_PER_GROUP] = {}, odd[PAIRS_PER_GROUP] = {}, values[2 * PAIRS_PER_GROUP];
      Fe u = first;
#pragma unroll
      for (int k = 0; k < PAIRS_PER_GROUP; k++) {
        if (k > 0) u = mul(u, addWords(w, constants.minusC[k - 1]));
        const Fe v = mul(u, rho);
#pragma unroll
        for (int pair = 0; pair <= k; pair++) {
          const int weight = pair * (5 - pair) / 2 + k;
          even[pair] += leadingBits(u, constants.alpha[weight]), odd[pair] += leadingBits(v, constants.beta[weight]);
        }
      }
#pragma unroll
      for (int pair = 0; pair < PAIRS_PER_GROUP; pair++)
        values[2 * pair] = even[pair] + odd[pair], values[2 * pair + 1] = even[pair] - odd[pair];
      if (const uint32_t keys = filter.candidates(values))
        slots.putCandidate(CHAIN, candidates[CHAIN]++, {first, (uint32_t)step, keys});
    }
  }
};
