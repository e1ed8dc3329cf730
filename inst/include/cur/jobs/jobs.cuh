// Kernels that are a number of independent jobs, each of which writes its own part of one output.
// `run_jobs()` in R/vector-jobs.R compiles and launches them. Matrices are laid out as in R.
#pragma once
#include <cur/exact.cuh>

namespace cur {
namespace jobs {

using count = long long;

CUR_INLINE double not_available() { return bit_cast<double>(0x7FF00000000007A2ULL); }
CUR_INLINE count least(count a, count b) { return a < b ? a : b; }

// A GPU has a thread for each. The CPU device has a few blocks of one thread, which take equal shares.
template <class Work>
CUR_INLINE void for_each(count jobs, Work work) {
#ifdef __CUDA_ARCH__
  const count job = blockIdx.x * 256LL + threadIdx.x;
  if (job < jobs) work(job);
#else
  const count share = (jobs + gridDim.x - 1) / gridDim.x, first = blockIdx.x * share;
  for (count job = first; job < least(first + share, jobs); job++) work(job);
#endif
}

}  // namespace jobs
}  // namespace cur
