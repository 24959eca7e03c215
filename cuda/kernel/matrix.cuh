// The byte matrices of the tensor sweep.
//
// A warp multiplies 16 rows, each a centre's field element as 32 bytes, by a Matrix of 32 rows and
// 16 tiles of 8 columns. Thread 4r + q receives rows r and r + 8, and of each tile the columns
// 2q and 2q + 1. So those columns hold the 32 digits of one group's product, and each thread ends
// with whole field elements.
#pragma once
#include <intrinsics.cuh>

struct alignas(128) Matrix {
  uint8_t bytes[32 * 128];

  // Where a row's digit for a group lies, as the card's matrix instruction wants it.
  static INLINE uint32_t place(uint32_t row, uint32_t group, uint32_t digit) {
    const uint32_t tile = digit / 2, column = 2 * group + digit % 2;
#if CAPABILITY == 90
    return 256 * tile + 128 * (row / 16) + 16 * column + row % 16;
#else
    const uint32_t thread = 4 * column + row % 16 / 4;
    return 512 * (tile / 2) + 16 * thread + 8 * (tile % 2) + 4 * (row / 16) + row % 4;
#endif
  }
};

// How many limbs of a product one instruction makes.
constexpr int PART_LIMBS = CAPABILITY == 90 ? 8 : 1;

// digits[limb][tile of the limb][row][digit of the tile], each a sum of byte products.
struct Part {
  uint32_t digits[PART_LIMBS][2][2][2];
};
