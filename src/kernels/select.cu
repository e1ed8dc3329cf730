// Keeping the elements where a mask is TRUE. Each block has a stretch of the mask. A first launch
// counts, so that the result can be made. The launches are in src/rust/ops/select.rs.
#include "block.cuh"
#include "keys.cuh"

// With `keeps_na`, an NA in the mask gives an NA. Null `values` are 1 to n.
template <class T>
struct Select {
  long long n;
  const int* mask;
  long long keeps_na;
  unsigned* counts;
  const T* values;
  T* out;

  CUR_INLINE bool is_kept(int flag) const { return flag != 0 && (keeps_na || !cur::holds_na(flag)); }
};

constexpr int WIDTH = 8, TILE = 256 * WIDTH;

// Calls `visit(first, flags)` for each tile of this block's stretch. A warp has a run of
// the tile, and a thread's flags are those at first, first + 32 and so on.
template <class T, class Visit>
CUR_INLINE void for_each_tile(const Select<T>& p, Visit visit) {
  const unsigned n = p.n, stretch = ((n + TILE - 1) / TILE + gridDim.x - 1) / gridDim.x * TILE;
  const unsigned end = min(n, (blockIdx.x + 1) * stretch);
#pragma unroll 1
  for (unsigned tile = blockIdx.x * stretch; tile < end; tile += TILE) {
    const unsigned first = tile + threadIdx.x / 32 * 32 * WIDTH + threadIdx.x % 32;
    int flags[WIDTH];
#pragma unroll
    for (int k = 0; k < WIDTH; k++) flags[k] = first + 32 * k < end ? p.mask[first + 32 * k] : 0;
    visit(first, flags);
  }
}

extern "C" __global__ void count_kept(Select<int> p) {
  unsigned count = 0;
  for_each_tile(p, [&](unsigned, const int* flags) {
#pragma unroll
    for (int k = 0; k < WIDTH; k++) count += p.is_kept(flags[k]);
  });
  count = sum_over_threads(count).all;
  if (threadIdx.x == 0) p.counts[blockIdx.x] = count;
}

template <class T>
CUR_INLINE void keep(const Select<T>& p) {
  unsigned written = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += 256) written += p.counts[block];
  written = sum_over_threads(written).all;
  for_each_tile(p, [&](unsigned first, const int* flags) {
    T values[WIDTH];
    unsigned places[WIDTH], count = 0;
#pragma unroll
    for (int k = 0; k < WIDTH; k++) {
      values[k] = cur::na_value<T>();
      if (flags[k] != 0 && !cur::holds_na(flags[k])) values[k] = p.values ? p.values[first + 32 * k] : first + 32 * k + 1;
      const unsigned votes = __ballot_sync(WHOLE_WARP, p.is_kept(flags[k]));
      places[k] = count + lanes_before(votes);
      count += __popc(votes);
    }
    const Sums sums = sum_over_warps(count);
#pragma unroll
    for (int k = 0; k < WIDTH; k++) {
      if (p.is_kept(flags[k])) p.out[written + sums.before + places[k]] = values[k];
    }
    written += sums.all;
  });
}

#define KERNEL(T) extern "C" __global__ void keep_##T(Select<T> p) { keep(p); }
KEY_TYPES(KERNEL)
