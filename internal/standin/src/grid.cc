#include "grid.h"

#include <ucontext.h>

#include <memory>
#include <thread>
#include <vector>

__thread Index threadIdx, blockIdx, blockDim;

namespace {
constexpr size_t STACK_BYTES = 64 << 10;

struct Fiber {
  ucontext_t context;
  bool finished;
};

struct Block {
  ucontext_t scheduler;
  std::vector<Fiber> fibers;
  const std::function<void()>& kernel;
};
__thread Block* running;

void runThread() {
  running->kernel();
  running->fibers[threadIdx.x].finished = true;
}

void runBlock(Block& block, char* stacks) {
  for (Fiber& fiber : block.fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {stacks, 0, STACK_BYTES}, stacks += STACK_BYTES;
    fiber.context.uc_link = &block.scheduler;
    fiber.finished = false;
    makecontext(&fiber.context, runThread, 0);
  }
  // Each pass takes every thread to its next barrier.
  while (!block.fibers[0].finished)
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
      swapcontext(&block.scheduler, &block.fibers[threadIdx.x].context);
}
}  // namespace

void __syncthreads() { swapcontext(&running->fibers[threadIdx.x].context, &running->scheduler); }

void runGrid(uint32_t blocks, uint32_t threads, const std::function<void()>& kernel) {
  // On a thread of its own, since Go's signal handler does not expect its threads to change stacks.
  std::thread([&] {
    Block block = {{}, std::vector<Fiber>(threads), kernel};
    const std::unique_ptr<char[]> stacks(new char[threads * STACK_BYTES]);
    running = &block, blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) runBlock(block, stacks.get());
  }).join();
}
