// What the 256 threads of a block do together.
#include <cur/exact.cuh>

constexpr unsigned WHOLE_WARP = 0xFFFFFFFF;

CUR_INLINE long long thread_index() { return blockIdx.x * 256LL + threadIdx.x; }

// How many of the lanes in `votes` come before this one.
CUR_INLINE unsigned lanes_before(unsigned votes) { return __popc(votes & ((1u << threadIdx.x % 32) - 1)); }

struct Sums { unsigned before, all; };

// Of one count for each warp, which its last lane gives.
CUR_INLINE Sums sum_over_warps(unsigned count) {
  __shared__ unsigned counts[8];
  __syncthreads();
  if (threadIdx.x % 32 == 31) counts[threadIdx.x / 32] = count;
  __syncthreads();
  Sums sums = {0, 0};
#pragma unroll
  for (unsigned warp = 0; warp < 8; warp++) {
    if (warp == threadIdx.x / 32) sums.before = sums.all;
    sums.all += counts[warp];
  }
  return sums;
}

// Of one count for each thread.
CUR_INLINE Sums sum_over_threads(unsigned count) {
  unsigned running = count;
#pragma unroll
  for (unsigned step = 1; step < 32; step *= 2) {
    const unsigned earlier = __shfl_up_sync(WHOLE_WARP, running, step);
    if (threadIdx.x % 32 >= step) running += earlier;
  }
  Sums sums = sum_over_warps(running);
  sums.before += running - count;
  return sums;
}

// Calls `visit` on this thread's share of the values. Loading several first keeps the memory busy.
template <class T, class Visit>
CUR_INLINE void for_each_value(const T* values, long long n, Visit visit) {
  constexpr int width = 8;
#pragma unroll 1
  for (long long first = blockIdx.x * 256LL * width + threadIdx.x; first < n; first += gridDim.x * 256LL * width) {
    if (first + 256 * (width - 1) < n) {
      T loaded[width];
#pragma unroll
      for (int k = 0; k < width; k++) loaded[k] = values[first + 256 * k];
#pragma unroll
      for (int k = 0; k < width; k++) visit(loaded[k]);
    } else {
#pragma unroll 1
      for (long long i = first; i < n; i += 256) visit(values[i]);
    }
  }
}

// Adds to `counts` how often each bin below `bins` comes up. The first `Local` are counted in
// shared memory until `finish()`.
template <unsigned Local>
struct Histogram {
  unsigned *counts, bins;

  CUR_INLINE Histogram(unsigned* counts, unsigned bins) : counts(counts), bins(bins) {
    for (unsigned bin = threadIdx.x; bin < local_bins(); bin += 256) local()[bin] = 0;
    __syncthreads();
  }

  CUR_INLINE void count(unsigned bin) const {
    if (bin < local_bins()) {
      atomicAdd(local() + bin, 1);
    } else if (bin < bins) {
      atomicAdd(counts + bin, 1);
    }
  }

  CUR_INLINE void finish() const {
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < local_bins(); bin += 256) {
      if (local()[bin]) atomicAdd(counts + bin, local()[bin]);
    }
  }

 private:
  CUR_INLINE unsigned local_bins() const { return min(bins, Local); }
  static CUR_INLINE unsigned* local() {
    __shared__ unsigned counts[Local];
    return counts;
  }
};
