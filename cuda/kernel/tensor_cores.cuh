// The PTX of the tensor sweep. The stand-in driver has a twin in plain C++.
//
// multiplyPart<Terms>(rows, matrices, part) returns a part of Σ rows[k]·matrices[k].
// A Feed brings a sequence of chunks of the table near the tensor cores, Ahead chunks early. All
// threads of the block construct it, and then call acquire and release for each chunk in turn.
#pragma once
#include "matrix.cuh"

// A thread's share of a warp's 16 rows.
struct Rows {
  uint32_t a[4];

  INLINE void load(const Fe& first, const Fe& second) {
    const uint32_t q = threadIdx.x % 4;
    a[0] = first.v[q], a[1] = second.v[q], a[2] = first.v[4 + q], a[3] = second.v[4 + q];
  }
};

INLINE uint32_t sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <class T>
INLINE T& dynamicShared() {
  extern __shared__ Matrix memory[];
  return *(T*)memory;
}

#if CAPABILITY == 90
#include "tensor_cores_90.cuh"
#else
#include "tensor_cores_80.cuh"
#endif
