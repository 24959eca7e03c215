// What the kernel needs of CUDA, in plain C++: the twin of cuda/kernel/intrinsics.cuh.
#pragma once
#include "contract.h"
#include "grid.h"

#define INLINE inline
#define OUTLINE static
#define __device__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static thread_local  // a host thread runs one block at a time

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};
inline uint4 make_uint4(uint32_t x, uint32_t y, uint32_t z, uint32_t w) { return {x, y, z, w}; }

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
T __ldcs(const T* at) {
  return *at;
}
template <class T>
T __ldcg(const T* at) {
  return *at;
}
inline void __stcs(uint4* at, uint4 value) { *at = value; }
template <class T>
T readOnly(const T& from) {
  return from;
}
inline void prefetchToL2(const void*) {}
inline uint32_t atomicAdd(uint32_t* at, uint32_t n) { return __atomic_fetch_add(at, n, __ATOMIC_RELAXED); }

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
  return ((uint64_t)high << 32 | low) << shift % 32 >> 32;
}
inline uint64_t wideProduct(uint32_t a, uint32_t b) { return (uint64_t)a * b; }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return (uint64_t)a * b >> 32; }
inline uint32_t __popc(uint32_t a) { return __builtin_popcount(a); }
inline uint32_t __ffs(uint32_t a) { return __builtin_ffs(a); }
inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; i++) result |= (uint8_t)(((uint64_t)high << 32 | low) >> 8 * (selector >> 4 * i & 7)) << 8 * i;
  return result;
}

template <bool CarryOut>
inline void multiplyRow(uint32_t* t, const uint32_t* a, uint32_t b) {
  unsigned __int128 sum = 0;
  for (int i = 0; i < 8; i += 2) {
    sum += (unsigned __int128)((uint64_t)a[i] * b) + ((uint64_t)t[i + 1] << 32 | t[i]);
    t[i] = sum, t[i + 1] = sum >> 32, sum >>= 64;
  }
  if (CarryOut) t[8] = sum;
}

template <int N>
inline void addTo(uint32_t* t, const uint32_t* a) {
  uint64_t sum = 0;
  for (int i = 0; i < N; i++) sum += (uint64_t)t[i] + a[i], t[i] = sum, sum >>= 32;
}
