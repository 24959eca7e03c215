// The scratch memory of batch inversions.
#pragma once
#include "field.cuh"

// One step's slots for all the chains of a block, laid out so that a warp's accesses coalesce.
template <int Threads, int Chains>
struct StepSlots {
  uint4 halves[Chains][2][Threads];
  uint32_t notes[Chains][Threads];
};

// A candidate's w waits in a slot for the exact check, with its step and the filter's bits.
struct Candidate {
  Fe w;
  uint32_t step, keys;
};

// One thread's slots. On the way up a slot holds the product of the denominators before its step.
// On the way down each step frees one slot and leaves at most one candidate, so those are stacked
// in the freed slots, and there is always room.
template <int Threads, int Chains>
struct ChainSlots {
  typedef StepSlots<Threads, Chains> Step;
  Step* steps;
  uint32_t count;

  // Slots are written once and read once, so they stream past the caches that hold the table.
  INLINE void put(int chain, uint32_t step, const Fe& a) const {
    uint4* slot = &steps[step].halves[chain][0][threadIdx.x];
    __stcs(slot, make_uint4(a.v[0], a.v[1], a.v[2], a.v[3]));
    __stcs(slot + Threads, make_uint4(a.v[4], a.v[5], a.v[6], a.v[7]));
  }

  INLINE Fe get(int chain, uint32_t step) const {
    const uint4* slot = &steps[step].halves[chain][0][threadIdx.x];
    const uint4 a = __ldcs(slot), b = __ldcs(slot + Threads);
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
  }

  INLINE void prefetch(int chain, uint32_t step) const {
    prefetchToL2(&steps[step].halves[chain][0][threadIdx.x]);
    prefetchToL2(&steps[step].halves[chain][1][threadIdx.x]);
  }

  INLINE void putCandidate(int chain, uint32_t index, const Candidate& candidate) const {
    put(chain, count - 1 - index, candidate.w);
    steps[count - 1 - index].notes[chain][threadIdx.x] = candidate.step << 16 | candidate.keys;
  }

  INLINE Candidate getCandidate(int chain, uint32_t index) const {
    const uint32_t note = steps[count - 1 - index].notes[chain][threadIdx.x];
    return {get(chain, count - 1 - index), note >> 16, note & 0xffff};
  }
};

// Inverts one value for each thread of the block with a single exponentiation in one warp.
template <int Threads>
struct BlockInverter {
  Fe values[Threads], before[Threads];

  // Every thread of the block must call it.
  INLINE Fe invert(const Fe& value) {
    values[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
      Fe product = value;
#pragma unroll 1
      for (int i = threadIdx.x + 32; i < Threads; i += 32) before[i] = product, product = product * values[i];
      Fe inverse = ::invert(product);
#pragma unroll 1
      for (int i = threadIdx.x + Threads - 32; i >= 32; i -= 32) {
        const Fe own = inverse * before[i];
        inverse = inverse * values[i];
        values[i] = own;
      }
      values[threadIdx.x] = inverse;
    }
    __syncthreads();
    return values[threadIdx.x];
  }
};
