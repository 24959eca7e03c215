// Runs a kernel's blocks one after another, with a fiber for each thread.
#pragma once
#include <stdint.h>

#include <functional>

struct Index {
  uint32_t x;
};
extern __thread Index threadIdx, blockIdx, blockDim;

void __syncthreads();
void runGrid(uint32_t blocks, uint32_t threads, const std::function<void()>& kernel);
