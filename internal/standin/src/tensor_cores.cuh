// The twin of cuda/kernel/tensor_cores.cuh. On a card a warp's threads each hold a share of the
// operands; here a thread reads whole rows, and finds its columns where the PTX manual puts them.
#pragma once
#include <string.h>

#include "matrix.cuh"

struct Rows {
  const uint8_t* bytes[2];

  void load(const Fe& first, const Fe& second) { bytes[0] = (const uint8_t*)&first, bytes[1] = (const uint8_t*)&second; }
};

inline void readColumn(uint8_t (&out)[32], const Matrix& matrix, int tile, int column) {
  for (int half = 0; half < 2; half++) {
#if CAPABILITY == 90
    // wgmma: a tile is two blocks of 8 columns by 16 rows.
    memcpy(out + 16 * half, matrix.bytes + 256 * tile + 128 * half + 16 * column, 16);
#else
    // mma: thread 4·column + q holds the rows from 4q and from 16 + 4q, and loads two tiles at once.
    for (int q = 0; q < 4; q++)
      memcpy(out + 16 * half + 4 * q, matrix.bytes + 512 * (tile / 2) + 16 * (4 * column + q) + 8 * (tile % 2) + 4 * half, 4);
#endif
  }
}

template <int Terms>
inline Part multiplyPart(const Rows* rows, const Matrix* matrices, int index) {
  Part part;
  for (int tile = 0; tile < 2 * PART_LIMBS; tile++)
    for (int digit = 0; digit < 2; digit++) {
      uint8_t columns[Terms][32];
      for (int k = 0; k < Terms; k++)
        readColumn(columns[k], matrices[k], 2 * PART_LIMBS * index + tile, 2 * (threadIdx.x % 4) + digit);
      for (int row = 0; row < 2; row++) {
        int32_t sum = 0;
        for (int k = 0; k < Terms; k++)
          for (int i = 0; i < 32; i++) sum += (int16_t)rows[k].bytes[row][i] * (int16_t)columns[k][i];
        part.digits[tile / 2][tile % 2][row][digit] = sum;
      }
    }
  return part;
}

template <class T>
inline T& dynamicShared() {
  static T unused;
  return unused;
}

template <class Chunk, int Ahead, int Threads>
struct Feed {
  struct Memory {};
  const Chunk* chunks;
  int direction;

  Feed(Memory&, const Chunk* first, int direction, uint32_t) : chunks(first), direction(direction) {}
  const Chunk& acquire() const { return *chunks; }
  void release() { chunks += direction; }
};
