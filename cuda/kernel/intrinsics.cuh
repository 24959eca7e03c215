// All the PTX that the kernel spells out. The stand-in driver has a twin in plain C++.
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

INLINE void prefetchToL2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
INLINE void prefetchToL1(const void* address) { asm volatile("prefetch.global.L1 [%0];" ::"l"(address)); }

#if TENSOR
// A warp's 16 rows of 32 bytes. Thread 4r + q of the warp owns rows r and r + 8 of the product.
struct Rows {
  uint32_t a[4];

  INLINE void load(const Fe& first, const Fe& second) {
    const uint32_t q = threadIdx.x % 4;
    a[0] = first.v[q], a[1] = second.v[q], a[2] = first.v[4 + q], a[3] = second.v[4 + q];
  }
};

// Two matrices of 32 by 8 bytes, in the order that mma wants them from a warp's 32 threads.
struct Columns {
  uint4 b;

  INLINE explicit Columns(const uint4* ownPart) : b(__ldg(ownPart)) {}
};

// sums[m][2i + j] += row i of this thread · column 2q + j of matrix m.
INLINE void multiplyMatrices(uint32_t sums[2][4], const Rows& rows, const Columns& columns) {
#pragma unroll
  for (int m = 0; m < 2; m++)
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
        : "+r"(sums[m][0]), "+r"(sums[m][1]), "+r"(sums[m][2]), "+r"(sums[m][3])
        : "r"(rows.a[0]), "r"(rows.a[1]), "r"(rows.a[2]), "r"(rows.a[3]), "r"(m ? columns.b.z : columns.b.x),
          "r"(m ? columns.b.w : columns.b.y));
}
#endif
