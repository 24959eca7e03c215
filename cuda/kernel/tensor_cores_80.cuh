// Compute capability 8.0 and later: a warp's mma, with the table read through the L1 cache.
#pragma once

template <int Terms>
INLINE Part multiplyPart(const Rows* rows, const Matrix* matrices, int limb) {
  Part part = {};
#pragma unroll
  for (int k = 0; k < Terms; k++) {
    const uint4 b = __ldg((const uint4*)matrices[k].bytes + 32 * limb + threadIdx.x % 32);
    const uint32_t* a = rows[k].a;
#pragma unroll
    for (int tile = 0; tile < 2; tile++) {
      uint32_t* d = part.digits[0][tile][0];
      asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
          : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(tile ? b.z : b.x), "r"(tile ? b.w : b.y));
    }
  }
  return part;
}

// The prefetch instruction stops at L2. An asynchronous copy of one word from each sector, whose
// result nobody reads, does bring the sector to L1.
template <class Chunk, int Ahead, int Threads>
struct Feed {
  struct Memory {
    uint32_t unread[2][Threads];  // for the two copies that may be under way
  };
  Memory& memory;
  const Chunk* chunks;
  int direction;
  uint32_t left;

  INLINE Feed(Memory& memory, const Chunk* first, int direction, uint32_t count)
      : memory(memory), chunks(first), direction(direction), left(count) {}

  INLINE ~Feed() { asm volatile("cp.async.wait_all;" ::: "memory"); }

  INLINE const Chunk& acquire() const {
    constexpr int SECTOR = 32, SECTORS = sizeof(Chunk) / SECTOR;
    static_assert(SECTORS <= Threads, "a thread fetches one sector");
    asm volatile("cp.async.wait_group 1;");
    if (left > Ahead && threadIdx.x < SECTORS)
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(sharedAddress(&memory.unread[left % 2][threadIdx.x])),
                   "l"((const char*)(chunks + Ahead * direction) + SECTOR * threadIdx.x));
    asm volatile("cp.async.commit_group;");
    return *chunks;
  }

  INLINE void release() { chunks += direction, left--; }
};
