// For a GPU kernel whose blocks of 256 threads each draw the number of their tile as they start.
#pragma once
#include <cur/exact.cuh>

namespace cur {

#ifdef __CUDA_ARCH__
// Some block is about to draw the tile that has this block's own number. It comes into the shared
// cache while they wait for their draws.
template <int Tile, class T>
CUR_INLINE void prefetch_tile(const T* x, long long n) {
  const int own = threadIdx.x * (128 / sizeof(T));
  const long long at = 1LL * blockIdx.x * Tile + own;
  if (own < Tile && at < n) asm volatile("prefetch.L2 [%0];" ::"l"(x + at));
}
#endif

}  // namespace cur
