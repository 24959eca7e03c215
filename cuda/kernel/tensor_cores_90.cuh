// Compute capability 9.0 alone: four warps' wgmma, which reads the table from shared memory.
#pragma once

template <bool Accumulate>
INLINE void startProduct(uint32_t* d, const uint32_t* a, uint64_t matrix) {
#define EIGHT(i) \
  "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3]), "+r"(d[i + 4]), "+r"(d[i + 5]), "+r"(d[i + 6]), "+r"(d[i + 7])
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k32.s32.u8.u8 {"
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,"
      "%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,"
      "%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
      "},{%64,%65,%66,%67},%68,%69;"
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(matrix), "n"(Accumulate ? 1 : 0));
#undef EIGHT
}

template <int Terms>
INLINE Part multiplyPart(const Rows* rows, const Matrix* matrices, int) {
  // In units of 16 bytes: the address, and the strides between Matrix::place's halves and tiles.
  const uint32_t low = sharedAddress(matrices) / 16 + (128 / 16 << 16);
  const uint64_t high = (uint64_t)(256 / 16) << 32;
  Part part;
  uint32_t* d = part.digits[0][0][0];
#pragma unroll
  for (int i = 0; i < 8 * PART_LIMBS; i++) asm volatile("" : "=r"(d[i]));
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  startProduct<false>(d, rows[0].a, high | low);
#pragma unroll
  for (int k = 1; k < Terms; k++) startProduct<true>(d, rows[k].a, high | (low + k * (uint32_t)sizeof(Matrix) / 16));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Keeps the compiler from reading the sums before the wait.
#pragma unroll
  for (int i = 0; i < 8 * PART_LIMBS; i++) asm volatile("" : "+r"(d[i])::"memory");
  return part;
}

// An mbarrier: it completes a phase whenever its count of arrivals, and of expected bytes, is reached.
struct Barrier {
  uint64_t state;

  INLINE void start(uint32_t count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(sharedAddress(this)), "r"(count) : "memory");
  }
  INLINE void end() { asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(sharedAddress(this)) : "memory"); }
  INLINE void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(sharedAddress(this)) : "memory"); }

  template <class T>
  INLINE void arriveWithCopy(T& shared, const T& global) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(sharedAddress(this)),
        "r"(sharedAddress(&shared)), "l"(&global), "n"(sizeof(T))
        : "memory");
  }

  INLINE void await(uint32_t phase) const {
    asm volatile("{ .reg .pred done; AGAIN: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra AGAIN; }" ::"r"(
                     sharedAddress(this)),
                 "r"(phase % 2)
                 : "memory");
  }
};

// A ring in shared memory, which thread 0 has the copy engine refill. It waits only for the stage
// before its own, so the warps may drift apart: some multiply while others use the tensor cores.
template <class Chunk, int Ahead, int Threads>
struct Feed {
  static constexpr uint32_t STAGES = 2 * Ahead;
  struct Memory {
    Chunk stages[STAGES];
    Barrier filled[STAGES], emptied[STAGES];
  };
  Memory& memory;
  const Chunk* chunks;
  int direction;
  uint32_t count, index = 0;

  INLINE Feed(Memory& memory, const Chunk* first, int direction, uint32_t count)
      : memory(memory), chunks(first), direction(direction), count(count) {
    if (threadIdx.x < STAGES) {
      memory.filled[threadIdx.x].start(1);
      memory.emptied[threadIdx.x].start(Threads);
      asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();
    if (threadIdx.x == 0)
      for (uint32_t chunk = 0; chunk < STAGES; chunk++) fill(chunk);
    __syncwarp();
  }

  INLINE ~Feed() {
    __syncthreads();
    if (threadIdx.x < STAGES) memory.filled[threadIdx.x].end(), memory.emptied[threadIdx.x].end();
  }

  INLINE void fill(uint32_t chunk) const {
    if (chunk < count)
      memory.filled[chunk % STAGES].arriveWithCopy(memory.stages[chunk % STAGES], chunks[direction * (int)chunk]);
  }

  INLINE const Chunk& acquire() const {
    memory.filled[index % STAGES].await(index / STAGES);
    return memory.stages[index % STAGES];
  }

  INLINE void release() {
    memory.emptied[index % STAGES].arrive();
    __syncwarp();
    if (threadIdx.x == 0 && index > 0) {
      memory.emptied[(index - 1) % STAGES].await((index - 1) / STAGES);
      fill(index - 1 + STAGES);
    }
    __syncwarp();
    index++;
  }
};
