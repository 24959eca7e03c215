// The sweep for compute capability 8.0 and later. A group of pairs shares one denominator, so its
// keys share three multiplications. The denominator and the numerators are polynomials in the
// centre's y² with table constants for coefficients, which makes them byte-matrix products.
//
// A warp has 16 centres and takes four groups a step. The matrices' columns are so ordered that
// thread 4r + q receives whole field elements: those of centres r and r + 8 and the step's group q.
#pragma once
#include "chain.cuh"
#include "curve.cuh"

#ifndef G_
#define G_ 3
#endif
#ifndef T_
#define T_ 512
#endif
#ifndef B_
#define B_ 1
#endif
#ifndef M_
#define M_ 1
#endif
#ifndef U_
#define U_ G_
#endif

// The products of one coefficient from each of four groups with 2^0, 2^8, … 2^248, by limb.
struct Matrix {
  uint4 limbs[8][32];
};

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

struct Sweep {
  static constexpr int THREADS = T_, BLOCKS = B_, TILES = M_, CHAINS = 2 * TILES, GROUPS_PER_STEP = 4, PAIRS_PER_GROUP = G_;
  static constexpr int G = PAIRS_PER_GROUP;
  typedef ChainSlots<THREADS, CHAINS> Slots;

  // With t = y², a group's denominator is 1 + Σ denominator[k]·t^(k+1). Over it, a pair's keys have
  // the numerators even ± odd, where even = evenConstant + Σ even[k]·t^(k+1) and odd = Σ odd[k]·rho·t^k.
  struct Numerators {
    Matrix even[G - 1], odd[G];
    Fe evenConstant[GROUPS_PER_STEP];
  };
  struct TableStep {
    Matrix denominator[G];
    Numerators pairs[G];
  };

  struct Lane {
    Centre centre;
    Fe powers[G], rhoPowers[G];  // t^(k+1) and rho·t^k

    INLINE void set(const Centre& next) {
      centre = next, powers[0] = next.ySquared, rhoPowers[0] = next.rho;
#pragma unroll 1
      for (int k = 1; k < G; k++) powers[k] = powers[k - 1] * next.ySquared, rhoPowers[k] = powers[k - 1] * next.rho;
    }
  };

  static INLINE uint32_t laneOf(int chain) { return threadIdx.x / 32 * 8 * CHAINS + 8 * chain + threadIdx.x % 32 / 4; }
  static INLINE uint32_t groupOf(uint32_t step) { return GROUPS_PER_STEP * step + threadIdx.x % 4; }

  const TableStep* __restrict__ table;
  Slots slots;
  Rows powers[G][TILES], rhoPowers[G][TILES];

  INLINE Sweep(const TableStep* table, const Slots& slots, const Lane* lanes) : table(table), slots(slots) {
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      const Lane &first = lanes[laneOf(2 * tile)], &second = lanes[laneOf(2 * tile + 1)];
#pragma unroll
      for (int k = 0; k < G; k++) {
        powers[k][tile].load(first.powers[k], second.powers[k]);
        rhoPowers[k][tile].load(first.rhoPowers[k], second.rhoPowers[k]);
      }
    }
  }

  // A field element before its carries: limb i is low[i] + 2^16·high[i], each below 2^31 - 2^22.
  struct Wide {
    uint32_t low[8], high[8];

    INLINE Fe carry(const Fe* constant, uint32_t extra) {
      Fe rest;
      if (constant) {
        rest = *constant;
        high[7] += rest.v[7] >> 16;
        rest.v[7] &= 0xffff;
      }
      low[0] += 19 * (high[7] >> 15) + extra;
      high[7] &= 0x7fff;
      Fe sum, shifted;
#pragma unroll
      for (int i = 0; i < 8; i++) sum.v[i] = low[i], shifted.v[i] = i ? __funnelshift_l(high[i - 1], high[i], 16) : high[0] << 16;
      sum = addWords(sum, shifted);
      return constant ? addWords(sum, rest) : sum;
    }
  };

  template <int Terms>
  static INLINE void evaluate(Wide (&out)[CHAINS], const Rows (*rows)[TILES], const Matrix* coefficients) {
#pragma unroll
    for (int limb = 0; limb < 8; limb++) {
      uint32_t sums[TILES][2][4] = {};
#pragma unroll
      for (int k = 0; k < Terms; k++) {
        const Columns columns(&coefficients[k].limbs[limb][threadIdx.x % 32]);
#pragma unroll
        for (int tile = 0; tile < TILES; tile++) multiplyMatrices(sums[tile], rows[k][tile], columns);
      }
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        const uint32_t *low = sums[chain / 2][0] + chain % 2 * 2, *high = sums[chain / 2][1] + chain % 2 * 2;
        out[chain].low[limb] = low[0] + (low[1] << 8), out[chain].high[limb] = high[0] + (high[1] << 8);
      }
    }
  }

  INLINE void up(Fe (&product)[CHAINS]) const {
#pragma unroll 1
    for (uint32_t step = 0; step < slots.count; step++) {
#if PF
      if (threadIdx.x * 128 < sizeof(table->denominator)) prefetchToL1((const char*)(table + min(step + 2, slots.count - 1)) + threadIdx.x * 128);
#endif
      Wide denominator[CHAINS];
      evaluate<G>(denominator, powers, table[step].denominator);
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        slots.put(chain, step, product[chain]);
        product[chain] = mul(product[chain], denominator[chain].carry(nullptr, 1));
      }
    }
  }

  template <class Filter>
  INLINE void down(Fe (&inverse)[CHAINS], const Filter& filter, uint32_t (&candidates)[CHAINS]) const {
#pragma unroll 1
    for (int step = slots.count - 1; step >= 0; step--) {
#if PF
      for (uint32_t at = threadIdx.x * 128; at < sizeof(TableStep); at += THREADS * 128) prefetchToL1((const char*)(table + max(step - 1, 0)) + at);
#endif
      Fe before[CHAINS];
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        before[chain] = slots.get(chain, step);
        slots.prefetch(chain, max(step - 1, 0));
      }
      Wide wide[CHAINS];
      evaluate<G>(wide, powers, table[step].denominator);
      HalfFraction fractions[CHAINS];
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++) {
        fractions[chain].set(mul(inverse[chain], before[chain]));
        inverse[chain] = mul(inverse[chain], wide[chain].carry(nullptr, 1));
      }

      uint32_t values[CHAINS][2 * G];
#pragma unroll
      for (int pair = 0; pair < G; pair++) {
        const Numerators& numerators = table[step].pairs[pair];
        uint32_t even[CHAINS];
        evaluate<G - 1>(wide, powers, numerators.even);
        const Fe constant = numerators.evenConstant[threadIdx.x % 4];
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++) even[chain] = leadingBits(wide[chain].carry(&constant, 0), fractions[chain].words);
        evaluate<G>(wide, rhoPowers, numerators.odd);
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++) {
          const uint32_t odd = leadingBits(wide[chain].carry(nullptr, 0), fractions[chain].words);
          values[chain][2 * pair] = 2 * (even[chain] + odd), values[chain][2 * pair + 1] = 2 * (even[chain] - odd);
        }
      }
#pragma unroll
      for (int chain = 0; chain < CHAINS; chain++)
        if (const uint32_t keys = filter.candidates(values[chain]))
          slots.putCandidate(chain, candidates[chain]++, {fractions[chain].w(), (uint32_t)step, keys});
#if SYNC
      if (step % SYNC == 0) __syncthreads();
#endif
    }
  }
};
