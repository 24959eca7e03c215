// The paired walk; docs/architecture.md derives it. A block walks one start. In each round a sweep
// goes up the table multiplying denominators, the block inverts the products, and the sweep comes
// down filtering keys; what passed is then checked exactly.
//
// It is built once for each CAPABILITY: 50 runs on every card, 80 and 90 use tensor cores.
#include "filter.cuh"
#if CAPABILITY >= 80
#include "table_tensor.cuh"
#else
#include "sweep_scalar.cuh"
#endif

constexpr int THREADS = Sweep::THREADS, CHAINS = Sweep::CHAINS, PAIRS_PER_GROUP = Sweep::PAIRS_PER_GROUP;
constexpr int LANES = THREADS * CHAINS / Sweep::GROUPS_PER_STEP;
static_assert(LANES <= THREADS, "a thread moves one lane's centre");

// A block's scratch starts with this, and its steps' slots follow.
struct alignas(128) BlockScratch {
  Sweep::Lane lanes[2][LANES];  // this round's and the next's
  BlockInverter<THREADS> inverter;
};

extern "C" {
__device__ Geometry geometry = {THREADS,
                                LANES,
                                Sweep::GROUPS_PER_STEP,
                                PAIRS_PER_GROUP,
                                sizeof(BlockScratch),
                                sizeof(Sweep::Slots::Step),
                                Sweep::TABLE_BYTES,
                                Sweep::SHARED_BYTES,
                                sizeof(Batch)};
}

INLINE uint32_t pairsPerLane(const Batch& batch) { return batch.steps * Sweep::GROUPS_PER_STEP * PAIRS_PER_GROUP; }

INLINE Fe exactY(const Pair* group, uint32_t member, bool minus, const Centre& centre, const Fe& w) {
  const Fe odd = group[member].beta * centre.rho;
  Fe y = w * (group[member].alpha + (minus ? -odd : odd));
#pragma unroll 1
  for (uint32_t i = 1; i < PAIRS_PER_GROUP; i++) y = y - y * (group[(member + i) % PAIRS_PER_GROUP].gamma * centre.ySquared);
  return canonical(y);
}

// aboveCentre is the offset of the first key past the centre.
INLINE void check(const Batch& batch, const Centre& centre, uint64_t aboveCentre, const Candidate& candidate) {
  const uint32_t firstPair = Sweep::groupOf(candidate.step) * PAIRS_PER_GROUP;
  for (uint32_t keys = candidate.keys; keys != 0; keys &= keys - 1) {
    const uint32_t key = __ffs(keys) - 1, member = key / 2, minus = key % 2, pair = firstPair + member;
    const uint64_t offset = minus ? aboveCentre - 1 - pair : aboveCentre + pair;
    if (offset >= batch.span) continue;
    if (!matches(batch.automaton, exactY(batch.pairs + firstPair, member, minus, centre, candidate.w))) continue;
    const uint32_t index = atomicAdd(&batch.hits->count, 1);
    Hit* list = batch.hits->list;
    if (index < batch.hits->room) list[index] = {offset, blockIdx.x, 0};
  }
}

// Replaces each product by its inverse, and sets the lanes to from + addend, in one inversion.
INLINE void invertAndMove(Fe (&products)[CHAINS], const Point& from, const Addend& addend, Sweep::Lane* lanes,
                          BlockInverter<THREADS>& inverter) {
  const Projective next = from + addend;
  Fe before[CHAINS], all = next.y * next.z;
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) before[chain] = all, all = all * products[chain];
  Fe inverse = inverter.invert(all);
#pragma unroll
  for (int chain = CHAINS - 1; chain >= 0; chain--) {
    const Fe own = inverse * before[chain];
    inverse = inverse * products[chain];
    products[chain] = own;
  }
  if (threadIdx.x < LANES) lanes[threadIdx.x].set(makeCentre(next, inverse));
}

template <class Filter>
INLINE void walk(const Batch& batch) {
  const Filter filter(batch);
  const size_t scratchBytes = sizeof(BlockScratch) + batch.steps * sizeof(Sweep::Slots::Step);
  BlockScratch& scratch = *(BlockScratch*)(batch.scratch + blockIdx.x * scratchBytes);
  const Sweep::Slots slots = {(Sweep::Slots::Step*)(&scratch + 1), batch.steps};
  const uint64_t roundKeys = 2ull * LANES * pairsPerLane(batch);

  Fe chains[CHAINS];
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) chains[chain] = small(1);
  invertAndMove(chains, batch.starts[blockIdx.x], batch.addends[threadIdx.x % LANES], scratch.lanes[0], scratch.inverter);

  for (uint32_t round = 0; round * roundKeys < batch.span; round++) {
    __syncthreads();
    const Sweep::Lane* lanes = scratch.lanes[round % 2];
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) chains[chain] = small(1);
    Sweep(batch.table, slots, lanes).up(chains);

    const Centre& own = lanes[threadIdx.x % LANES].centre;
    invertAndMove(chains, {own.x, own.y, small(1), own.x * own.y}, batch.addends[LANES], scratch.lanes[1 - round % 2],
                  scratch.inverter);

    // The factor y that all numerators share rides on the inverse.
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) chains[chain] = chains[chain] * lanes[Sweep::laneOf(chain)].centre.y;
    uint32_t candidates[CHAINS] = {};
    Sweep(batch.table, slots, lanes).down(chains, filter, candidates);

#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) {
      const uint32_t lane = Sweep::laneOf(chain);
      const uint64_t aboveCentre = round * roundKeys + (2ull * lane + 1) * pairsPerLane(batch);
      for (uint32_t i = 0; i < candidates[chain]; i++)
        check(batch, lanes[lane].centre, aboveCentre, slots.getCandidate(chain, i));
    }
  }
}

extern "C" __global__ __launch_bounds__(THREADS, 1) void walkOne(const Batch batch) { walk<OneTarget>(batch); }
extern "C" __global__ __launch_bounds__(THREADS, 1) void walkMany(const Batch batch) { walk<ManyTargets>(batch); }
