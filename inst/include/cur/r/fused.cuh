// The loops of the kernels that compute device vectors. R/translate-fused.R writes two functions for
// them: `load(i)` reads all that element i needs, and `compute(loaded)` gives a pack of its results.
//
// A GPU thread loads `Width` elements before it computes any, which keeps the memory busy. Past the
// end it loads the last element again, and drops the result. A CPU block is one thread and one loop.
#ifndef CUR_R_FUSED_CUH
#define CUR_R_FUSED_CUH

#include "../summary.cuh"
#include "element.cuh"

namespace cur {
namespace r {

// Divides `index` by `extent`, and returns the remainder. `reciprocal` is (2^64 - 1) / extent, so
// the product falls short of the quotient by at most one. A real division takes several times longer.
CUR_INLINE long long split(long long& index, long long extent, long long reciprocal) {
  const unsigned long long a = index, b = reciprocal;
#ifdef __CUDA_ARCH__
  const long long quotient = __umul64hi(a, b);
#else
  const long long quotient = static_cast<unsigned __int128>(a) * b >> 64;
#endif
  const long long rest = index - quotient * extent;
  index = quotient + (rest >= extent);
  return rest >= extent ? rest - extent : rest;
}

// A number that came as a double, as it would be stored.
template <class T>
CUR_INLINE T narrowed(double x) {
  return sizeof(T) < sizeof(x) && holds_na(x) ? na_value<T>() : static_cast<T>(x);
}

// A GPU's float arithmetic forgets which NaNs were NA, so such a result becomes NA if an input was.
template <class T, class... Inputs>
CUR_INLINE T keeping_na(T result, Inputs...) { return result; }
template <class... Inputs>
CUR_INLINE float keeping_na(float result, Inputs... inputs) {
  return bit_cast<int>(result) == 0x7FFFFFFF && (holds_na(inputs) || ...) ? na_value<float>() : result;
}

// Calls `use(i, results)` for each of first, first + step, ... that is before `end`, up to `Width`.
// `position(i)` is the element to load.
template <int Width, class Position, class Load, class Compute, class Use>
CUR_INLINE void visit(long long first, long long step, long long end, Position position, Load load,
                      Compute compute, Use use) {
  decltype(load(0)) loaded[Width];
#pragma unroll
  for (int k = 0; k < Width; k++) {
    loaded[k] = load(position(first + k * step < end ? first + k * step : end - 1));
  }
#pragma unroll
  for (int k = 0; k < Width; k++) {
    if (first + k * step < end) use(first + k * step, compute(loaded[k]));
  }
}

struct same_position {
  CUR_INLINE long long operator()(long long i) const { return i; }
};

// The same for all of this thread's elements. Unless `Looping`, the grid has a block for each tile.
template <int Width, bool Looping, class Load, class Compute, class Use>
CUR_INLINE void visit_all(long long n, Load load, Compute compute, Use use) {
#ifdef __CUDA_ARCH__
  constexpr long long tile = 256 * Width;
#pragma unroll 1
  for (long long i = blockIdx.x * tile + threadIdx.x; i < n; i += gridDim.x * tile) {
    visit<Width>(i, 256, n, same_position(), load, compute, use);
    if (!Looping) break;
  }
#else
  for (groups<1> at(n); at.more(); at.next()) use(at.index(0), compute(load(at.index(0))));
#endif
}

template <int Width, class Load, class Compute, class T>
CUR_INLINE void store(long long n, Load load, Compute compute, T* out) {
  visit_all<Width, false>(n, load, compute, [=](long long i, pack<T, 1> x) { out[i] = x.item[0]; });
}

// For a matrix of `rows` rows whose source is read across, on a GPU. A thread takes neighbours in a
// row, which lie side by side in the source, and a warp still writes a run of a column.
template <int Width, class Load, class Compute, class T>
CUR_INLINE void store_across(long long n, Load load, Compute compute, long long rows,
                             long long reciprocal, T* out) {
  long long group = blockIdx.x * 256LL + threadIdx.x;
  const long long row = split(group, rows, reciprocal);
  visit<Width>(group * Width * rows + row, rows, n, same_position(), load, compute,
               [=](long long i, pack<T, 1> x) { out[i] = x.item[0]; });
}

// Leaves this block's summary of result k in summaries[k * gridDim.x + blockIdx.x].
template <int Width, class Method, int Results, class Load, class Compute>
CUR_INLINE void reduce(long long n, Load load, Compute compute, summary* summaries) {
  summary totals[Results];
#pragma unroll
  for (int k = 0; k < Results; k++) totals[k] = Method::empty();
  visit_all<Width, true>(n, load, compute, [&](long long i, pack<double, Results> x) {
#pragma unroll
    for (int k = 0; k < Results; k++) accumulate_at(Method(), totals[k], x.item[k], i);
  });
#pragma unroll
  for (int k = 0; k < Results; k++) write_summary<Method>(totals[k], summaries + k * gridDim.x);
}

}  // namespace r
}  // namespace cur

#endif
