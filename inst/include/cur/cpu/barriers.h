// Barriers, votes and shuffles. R/compile-cpu.R lists the names that make a kernel need fibers.
#pragma once
#include "fibers.h"

inline int __syncthreads_count(int vote) {
  cur_cpu::block.wait(cur_cpu::Fiber::at_block_barrier, 0, vote != 0);
  return cur_cpu::block.votes;
}
inline void __syncthreads() { __syncthreads_count(0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __syncwarp(unsigned lanes = ~0u) {
  cur_cpu::block.wait(cur_cpu::Fiber::at_warp_barrier, lanes, 0);
}

inline unsigned __ballot_sync(unsigned lanes, int vote) {
  cur_cpu::block.wait(cur_cpu::Fiber::at_warp_barrier, lanes, vote != 0);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < 32; lane++) {
    ballot |= unsigned(cur_cpu::block.exchanged[lane] & 1) << lane;
  }
  return ballot & cur_cpu::block.current->lanes;
}
inline int __any_sync(unsigned lanes, int vote) { return __ballot_sync(lanes, vote) != 0; }
inline int __all_sync(unsigned lanes, int vote) { return __ballot_sync(lanes, !vote) == 0; }

namespace cur_cpu {

// __syncwarp(), under a name that R does not take for the user's own call of it.
inline void sync_lanes(unsigned lanes) { __syncwarp(lanes); }

// For each block of a cooperative launch, how many grid barriers it has reached. The runtime gives
// each block a thread, and sets the count of one that has ended to the largest there is.
static __thread unsigned long long* grid_progress;

inline void sync_grid() {
  // R looks for this variable to tell which kernels need a cooperative launch.
  static __thread unsigned long long grid_barriers_passed;
  if (!grid_progress) abandon(unsupported);
  __syncthreads();
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
    const unsigned long long count = ++grid_barriers_passed;
    const unsigned own = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    __atomic_store_n(grid_progress + own, count, __ATOMIC_RELEASE);
    for (unsigned other = 0; other < gridDim.x * gridDim.y * gridDim.z; other++) {
      while (__atomic_load_n(grid_progress + other, __ATOMIC_ACQUIRE) < count) give_way();
    }
  }
  __syncthreads();
}

// The value of lane `source`. CUDA leaves that of an absent lane undefined; here it is one's own.
template <class T> T shuffle(unsigned lanes, T value, unsigned source) {
  static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  block.wait(Fiber::at_warp_barrier, lanes, bits);
  if (block.current->lanes >> source & 1) bits = block.exchanged[source];
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace cur_cpu

template <class T> T __shfl_sync(unsigned lanes, T value, int source, int width = 32) {
  return cur_cpu::shuffle(lanes, value, (cur_cpu::block.lane() & -width) | (source & (width - 1)));
}

template <class T> T __shfl_up_sync(unsigned lanes, T value, unsigned delta, int width = 32) {
  unsigned lane = cur_cpu::block.lane();
  delta %= 32;
  return cur_cpu::shuffle(lanes, value, lane % width >= delta ? lane - delta : lane);
}

template <class T> T __shfl_down_sync(unsigned lanes, T value, unsigned delta, int width = 32) {
  unsigned lane = cur_cpu::block.lane();
  delta %= 32;
  bool inside = lane % width + delta < unsigned(width);
  return cur_cpu::shuffle(lanes, value, inside ? lane + delta : lane);
}

// A lane may read from an earlier segment of `width` lanes, but not from a later one.
template <class T> T __shfl_xor_sync(unsigned lanes, T value, int flip, int width = 32) {
  unsigned lane = cur_cpu::block.lane(), source = lane ^ (flip & 31);
  return cur_cpu::shuffle(lanes, value, source <= (lane | (width - 1)) ? source : lane);
}
