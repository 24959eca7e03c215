// The sweep for compute capability 8.0 and later. A group of pairs shares one denominator, so its
// keys share three multiplications. The denominator and the numerators are polynomials in the
// centre's y² with table constants for coefficients, which makes them byte-matrix products.
#pragma once
#include "chain.cuh"
#include "curve.cuh"
#include "polynomial.cuh"

struct Sweep {
  // A larger group trades multiplications for matrix work, which only wgmma does cheaply enough.
  // Its 64 sums need the registers that fewer threads leave.
  static constexpr int G = CAPABILITY == 90 ? 4 : 2, THREADS = CAPABILITY == 90 ? 384 : 512;
  static constexpr int CHAINS = 2, GROUPS_PER_STEP = 4, PAIRS_PER_GROUP = G;
  typedef ChainSlots<THREADS, CHAINS> Slots;

  // With t = y², a group's denominator is 1 + Σ terms[k]·t^(k+1).
  struct Denominator {
    Matrix terms[G];
  };
  // Over it, a pair's keys have the numerators even ± odd, where
  // even = evenConstant + Σ even[k]·t^(k+1) and odd = Σ odd[k]·rho·t^k.
  struct Numerators {
    Matrix even[G - 1], odd[G];
    Fe evenConstant[GROUPS_PER_STEP];
  };
  // The table is a Denominator for each step, and then G Numerators for each.
  static constexpr uint32_t TABLE_BYTES = sizeof(Denominator) + G * sizeof(Numerators);

  typedef Feed<Denominator, 1, THREADS> DenominatorFeed;
  typedef Feed<Numerators, 2, THREADS> NumeratorFeed;
  struct Shared {
    DenominatorFeed::Memory denominators;
    NumeratorFeed::Memory numerators;
  };
  static constexpr uint32_t SHARED_BYTES = sizeof(Shared);

  struct Lane {
    Centre centre;
    Fe powers[G], rhoPowers[G];  // t^(k+1) and rho·t^k

    INLINE void set(const Centre& next) {
      centre = next, powers[0] = next.ySquared, rhoPowers[0] = next.rho;
#pragma unroll 1
      for (int k = 1; k < G; k++) powers[k] = powers[k - 1] * next.ySquared, rhoPowers[k] = powers[k - 1] * next.rho;
    }
  };

  static INLINE uint32_t laneOf(int chain) { return threadIdx.x / 32 * 16 + 8 * chain + threadIdx.x % 32 / 4; }
  static INLINE uint32_t groupOf(uint32_t step) { return GROUPS_PER_STEP * step + threadIdx.x % 4; }

  const Denominator* denominators;
  Slots slots;
  Rows powers[G], rhoPowers[G];

  INLINE Sweep(const void* table, const Slots& slots, const Lane* lanes) : denominators((const Denominator*)table), slots(slots) {
    const Lane &first = lanes[laneOf(0)], &second = lanes[laneOf(1)];
#pragma unroll
    for (int k = 0; k < G; k++) {
      powers[k].load(first.powers[k], second.powers[k]);
      rhoPowers[k].load(first.rhoPowers[k], second.rhoPowers[k]);
    }
  }

  INLINE void nextDenominators(Fe (&out)[CHAINS], DenominatorFeed& feed) const {
    Uncarried sums[CHAINS];
    evaluate(sums, powers, feed.acquire().terms);
    feed.release();
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) out[chain] = sums[chain].carry(1);
  }

  INLINE void up(Fe (&product)[CHAINS]) const {
    DenominatorFeed feed(dynamicShared<Shared>().denominators, denominators, 1, slots.count);
#pragma unroll 1
    for (uint32_t step = 0; step < slots.count; step++) {
      Fe denominator[CHAINS];
      nextDenominators(denominator, feed);
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        slots.put(chain, step, product[chain]);
        product[chain] = mul(product[chain], denominator[chain]);
      }
    }
  }

  // Appends the filter's two bits for a pair to each chain's keys.
  template <class Filter>
  INLINE void filterPair(const Numerators& numerators, const HalfFraction (&w)[CHAINS], const Filter& filter,
                         uint32_t (&keys)[CHAINS]) const {
    Uncarried sums[CHAINS];
    uint32_t even[CHAINS];
    evaluate(sums, powers, numerators.even);
    const Fe constant = numerators.evenConstant[threadIdx.x % 4];
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) even[chain] = leadingBits(sums[chain].carryWith(constant), w[chain].words);
    evaluate(sums, rhoPowers, numerators.odd);
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) {
      const uint32_t odd = leadingBits(sums[chain].carry(), w[chain].words);
      const uint32_t values[2] = {2 * (even[chain] + odd), 2 * (even[chain] - odd)};
      keys[chain] = keys[chain] << 2 | filter.candidates(values);
    }
  }

  template <class Filter>
  INLINE void down(Fe (&inverse)[CHAINS], const Filter& filter, uint32_t (&candidates)[CHAINS]) const {
    Shared& shared = dynamicShared<Shared>();
    const Numerators* numerators = (const Numerators*)(denominators + slots.count);
    DenominatorFeed denominatorFeed(shared.denominators, denominators + slots.count - 1, -1, slots.count);
    NumeratorFeed numeratorFeed(shared.numerators, numerators + G * slots.count - 1, -1, G * slots.count);
#pragma unroll 1
    for (int step = slots.count - 1; step >= 0; step--) {
      Fe before[CHAINS], denominator[CHAINS];
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        before[chain] = slots.get(chain, step);
        slots.prefetch(chain, max(step - 1, 0));
      }
      nextDenominators(denominator, denominatorFeed);
      HalfFraction w[CHAINS];
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        const Fe next = mul(inverse[chain], denominator[chain]);
        w[chain].set(mul(inverse[chain], before[chain]));
        inverse[chain] = next;
      }

      uint32_t keys[CHAINS] = {};
#pragma unroll 1
      for (int pair = G - 1; pair >= 0; pair--) {
        filterPair(numeratorFeed.acquire(), w, filter, keys);
        numeratorFeed.release();
      }
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++)
        if (keys[chain]) slots.putCandidate(chain, candidates[chain]++, {w[chain].w(), (uint32_t)step, keys[chain]});
    }
  }
};
