// The PTX that every card runs. The stand-in driver has a twin in plain C++.
#pragma once
#include "contract.h"

#define INLINE __device__ __forceinline__
#define OUTLINE __device__ __noinline__

// t[0..7] += (a[0], a[2], a[4], a[6])·b, and t[8] = the carry if asked.
// The compiler fuses each lo and hi couple into one wide multiplication.
template <bool CarryOut>
INLINE void multiplyRow(uint32_t* t, const uint32_t* a, uint32_t b) {
  asm volatile(
      "mad.lo.cc.u32 %0,%8,%12,%0; madc.hi.cc.u32 %1,%8,%12,%1;"
      "madc.lo.cc.u32 %2,%9,%12,%2; madc.hi.cc.u32 %3,%9,%12,%3;"
      "madc.lo.cc.u32 %4,%10,%12,%4; madc.hi.cc.u32 %5,%10,%12,%5;"
      "madc.lo.cc.u32 %6,%11,%12,%6; madc.hi.cc.u32 %7,%11,%12,%7;"
      : "+r"(t[0]), "+r"(t[1]), "+r"(t[2]), "+r"(t[3]), "+r"(t[4]), "+r"(t[5]), "+r"(t[6]), "+r"(t[7])
      : "r"(a[0]), "r"(a[2]), "r"(a[4]), "r"(a[6]), "r"(b));
  if (CarryOut) asm volatile("addc.u32 %0,0,0;" : "=r"(t[8]));
}

// t[0..N-1] += a[0..N-1]; the carry out is dropped.
template <int N>
INLINE void addTo(uint32_t* t, const uint32_t* a) {
  asm volatile("add.cc.u32 %0,%0,%1;" : "+r"(t[0]) : "r"(a[0]));
#pragma unroll
  for (int i = 1; i < N; i++) asm volatile("addc.cc.u32 %0,%0,%1;" : "+r"(t[i]) : "r"(a[i]));
}

// In C++ the compiler would move the widening of an operand out of a loop, and multiply 64 bits.
INLINE uint64_t wideProduct(uint32_t a, uint32_t b) {
  uint64_t product;
  asm("mul.wide.u32 %0,%1,%2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}

INLINE void prefetchToL2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// Loads what no kernel writes. Knowing that, the compiler may load it ahead of a store.
template <class T>
INLINE T readOnly(const T& from) {
  T value;
#pragma unroll
  for (uint32_t i = 0; i < sizeof(T) / 16; i++) ((uint4*)&value)[i] = __ldg((const uint4*)&from + i);
  return value;
}
