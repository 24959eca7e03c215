// The memory that host and kernel share. ../contract.go is its twin, and asserts the same numbers.
#pragma once
#include <stddef.h>
#include <stdint.h>

// A field element in eight 32-bit limbs, least significant first: any value below 2^256.
struct alignas(16) Fe {
  uint32_t v[8];
};

// A point in extended coordinates.
struct Point {
  Fe x, y, z, t;
};

// An affine point that is added to others, with d·x·y.
struct Addend {
  Fe x, y, dxy;
};

// What the exact check needs of a table point Q. With w from the sweep, the y of centre ± Q is
// w·(alpha ± beta·rho), times 1 − gamma·y² for each other point of Q's group.
struct Pair {
  Fe gamma, alpha, beta;
};

// A step of the scalar sweep: internal/walk's Triple, each weight as a fraction in nine words.
struct ScalarStep {
  Fe a, b, c, minusC[2];
  uint32_t alpha[6][9], beta[6][9];
};

struct Hit {
  uint64_t offset;
  uint32_t start, unused;
};

// The count runs on past the room, so that the host knows how much more is needed.
struct Hits {
  uint32_t count, room;
  Hit list[1];
};

// What a build of the kernel tells the host about itself.
struct Geometry {
  uint32_t threads;        // in a block, which walks one start
  uint32_t lanes;          // centres in a block
  uint32_t groupsPerStep;  // for each lane
  uint32_t pairsPerGroup;  // that share a denominator
  uint32_t blockBytes;     // of scratch for a block, before its steps
  uint32_t stepBytes;      // of scratch for a block and a step
  uint32_t tableBytes;     // for a step
  uint32_t sharedBytes;    // of dynamic shared memory for a block
  uint32_t batchBytes;     // sizeof(Batch)
};

// The filter value of a matching key, in 32 bits, lies from FILTER_BELOW under its target·256 to less
// than FILTER_ABOVE over it. It is even ± odd, and each of those is less than 27 too small: the sum
// of three dot products, or twice one.
constexpr uint32_t FILTER_BELOW = 54, FILTER_ABOVE = 256 + 27;
constexpr uint32_t COARSE_WORDS = 1 << 13;

// The argument of the walk kernels.
struct Batch {
  const Point* starts;    // one for each block
  const Addend* addends;  // from a start to each lane's first centre, then from a centre to the next
  const Pair* pairs;
  const void* table;  // the sweep's constants
  uint8_t* scratch;
  const uint32_t* coarse;     // walkMany: a Bloom filter of filter values, COARSE_WORDS long
  const uint32_t* fine;       // walkMany: a bit for each target
  const uint32_t* automaton;  // the patterns
  Hits* hits;
  uint64_t span;    // keys from each start
  uint32_t steps;   // in a round
  uint32_t target;  // walkOne: the only one
};

static_assert(sizeof(Fe) == 32 && sizeof(Point) == 128 && sizeof(Addend) == 96 && sizeof(Pair) == 96, "");
static_assert(sizeof(ScalarStep) == 592 && offsetof(ScalarStep, minusC) == 96, "");
static_assert(offsetof(ScalarStep, alpha) == 160 && offsetof(ScalarStep, beta) == 376, "");
static_assert(sizeof(Hit) == 16 && offsetof(Hit, start) == 8, "");
static_assert(offsetof(Hits, room) == 4 && offsetof(Hits, list) == 8, "");
static_assert(sizeof(Geometry) == 36 && offsetof(Geometry, blockBytes) == 16 && offsetof(Geometry, batchBytes) == 32, "");
static_assert(offsetof(Batch, addends) == 8 && offsetof(Batch, pairs) == 16 && offsetof(Batch, table) == 24, "");
static_assert(offsetof(Batch, scratch) == 32 && offsetof(Batch, coarse) == 40 && offsetof(Batch, fine) == 48, "");
static_assert(offsetof(Batch, automaton) == 56 && offsetof(Batch, hits) == 64 && offsetof(Batch, span) == 72, "");
static_assert(offsetof(Batch, steps) == 80 && offsetof(Batch, target) == 84 && sizeof(Batch) == 88, "");
