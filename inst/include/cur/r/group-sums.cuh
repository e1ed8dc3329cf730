// The sums of a few groups in each column of a matrix, with no sorting. `compute` gives an element
// and its group's number, as in fused.cuh. src/rust/ops/vector/group_sums.rs chooses the layout.
#ifndef CUR_R_GROUP_SUMS_CUH
#define CUR_R_GROUP_SUMS_CUH

#include "fused.cuh"

namespace cur {
namespace r {

// As in `summing`. A missing value, an infinity or an overflow makes b NaN, and the caller sees to that.
struct alignas(16) group_sum {
  double a, b;

  CUR_INLINE void add(const group_sum& other) {
    const double sum = a + other.a, taken = sum - a;
    b += (a - (sum - taken)) + (other.a - taken) + other.b;
    a = sum;
  }
};

struct grouping {
  long long rows, groups;  // the groups are 1 to `groups`, at most 256. Other numbers are ignored
  long long splits;        // the blocks that share a column, the last of which finishes it
  group_sum* partials;     // what each has of each group
  unsigned* arrivals;      // for each column, how many have ended
  group_sum* out;
};

template <int Width, class Load, class Compute>
CUR_INLINE void sum_groups(const grouping g, Load load, Compute compute) {
  const unsigned splits = g.splits, groups = g.groups, columns = gridDim.x / splits;
  const unsigned column = blockIdx.x % columns, part = blockIdx.x / columns;
  const long long share = (g.rows + splits - 1) / splits, origin = column * g.rows;
  const long long start = origin + part * share, end = (part + 1) * share < g.rows ? start + share : origin + g.rows;
  group_sum* partials = g.partials + column * splits * groups;
  const auto is_known = [=](double code) { return code >= 1 && code <= groups; };

#ifdef __CUDA_ARCH__
  // Each warp has its own sums, in as many copies as fit. Lanes that meet in one take turns, the lowest
  // first, so the order of additions is always the same.
  __shared__ group_sum cells[8][256];
  __shared__ unsigned claims[8][256];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  unsigned copies = 32;
  while (copies * groups > 256) copies /= 2;
  for (unsigned cell = lane; cell < 256; cell += 32) cells[warp][cell] = {0, 0}, claims[warp][cell] = 32;
  __syncwarp();
#pragma unroll 1
  for (long long first = start + threadIdx.x; first - lane < end; first += 256 * Width) {
    decltype(load(0)) loaded[Width];
#pragma unroll
    for (int k = 0; k < Width; k++) loaded[k] = load(first + 256 * k < end ? first + 256 * k : end - 1);
#pragma unroll
    for (int k = 0; k < Width; k++) {
      const auto x = compute(loaded[k]);
      bool is_waiting = first + 256 * k < end && is_known(x.item[1]);
      const unsigned cell = is_waiting ? (static_cast<unsigned>(x.item[1]) - 1) * copies + (lane & (copies - 1)) : 0;
      if (copies == 32 && is_waiting) cells[warp][cell].add({x.item[0], 0});
#pragma unroll 1
      while (copies < 32 && __any_sync(~0u, is_waiting)) {
        if (is_waiting) atomicMin(&claims[warp][cell], lane);
        __syncwarp();
        const bool has_turn = is_waiting && claims[warp][cell] == lane;
        __syncwarp();
        if (has_turn) cells[warp][cell].add({x.item[0], 0}), claims[warp][cell] = 32, is_waiting = false;
        __syncwarp();
      }
    }
  }
  __syncthreads();
  for (int other = 1; other < 8; other++) cells[0][threadIdx.x].add(cells[other][threadIdx.x]);
  __syncthreads();
  if (threadIdx.x < groups) {
    group_sum total = {0, 0};
    for (unsigned copy = 0; copy < copies; copy++) total.add(cells[0][threadIdx.x * copies + copy]);
    partials[part * groups + threadIdx.x] = total;
  }
  const unsigned first_group = threadIdx.x, group_step = 256;
#else
  group_sum cells[256];
  for (unsigned group = 0; group < groups; group++) cells[group] = {0, 0};
  for (long long i = start; i < end; i++) {
    const auto x = compute(load(i));
    if (is_known(x.item[1])) cells[static_cast<unsigned>(x.item[1]) - 1].add({x.item[0], 0});
  }
  for (unsigned group = 0; group < groups; group++) partials[part * groups + group] = cells[group];
  const unsigned first_group = 0, group_step = 1;
#endif
  if (!is_last_block(g.arrivals + column, splits)) return;
  for (unsigned group = first_group; group < groups; group += group_step) {
    group_sum total = {0, 0};
#pragma unroll 8
    for (unsigned other = 0; other < splits; other++) total.add(partials[other * groups + group]);
    g.out[column * groups + group] = total;
  }
}

}  // namespace r
}  // namespace cur

#endif
