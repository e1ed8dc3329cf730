// The loops of the kernels that compute device vectors. Each is given two functions, which
// src/rust/ops/vector/emit.rs writes: `load(i)` reads all that element i needs, and
// `compute(loaded)` gives a pack of its results.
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

// R's ifelse().
template <class T>
CUR_INLINE T if_else(logical test, T yes, T no) { return is_true(test) ? yes : is_false(test) ? no : T(); }

// Sets a flag of src/rust/ops/vector/warnings.rs, unless its address is 0. On a GPU that is a trip to
// the host, which few threads make in each `round`.
template <int Step>
CUR_INLINE void raise_flag(long long address, long long round) {
  if (address == 0) return;
#ifdef __CUDA_ARCH__
  static volatile long long last;
  if (last == round) return;
  last = round;
#endif
  *reinterpret_cast<volatile unsigned char*>(address) = 1;
}

// A GPU's float arithmetic forgets which NaNs were NA, so such a result becomes NA if an input was.
template <class T, class... Inputs>
CUR_INLINE T keeping_na(T result, Inputs...) { return result; }
template <class... Inputs>
CUR_INLINE float keeping_na(float result, Inputs... inputs) {
  return bit_cast<int>(result) == 0x7FFFFFFF && (holds_na(inputs) || ...) ? na_value<float>() : result;
}

// Stores the result of each of first, first + step, ... that is before `end`, up to `Width`.
template <int Width, class Load, class Compute, class T>
CUR_INLINE void visit(long long first, long long step, long long end, Load load, Compute compute, T* out) {
  decltype(load(0)) loaded[Width];
#pragma unroll
  for (int k = 0; k < Width; k++) loaded[k] = load(first + k * step < end ? first + k * step : end - 1);
#pragma unroll
  for (int k = 0; k < Width; k++) {
    if (first + k * step < end) out[first + k * step] = compute(loaded[k]).item[0];
  }
}

// Adds the results of such items, each at its `position`, to `totals`. Usually one branch serves all
// of them, which lets their additions overlap. After a missing value they are taken again one by one.
template <int Width, class Method, int Results, class Position, class Load, class Compute>
CUR_INLINE void add_up(summary (&totals)[Results], long long first, long long step, long long end,
                       Position position, Load load, Compute compute) {
  if (Width > 1 && first + (Width - 1) * step < end) {
    decltype(load(0)) loaded[Width];
#pragma unroll
    for (int k = 0; k < Width; k++) loaded[k] = load(position(first + k * step));
    summary next[Results];
    for (int r = 0; r < Results; r++) next[r] = totals[r];
    bool is_usual = true;
#pragma unroll
    for (int k = 0; k < Width; k++) {
      const pack<double, Results> x = compute(loaded[k]);
      for (int r = 0; r < Results; r++) is_usual &= take_quickly_at(Method(), next[r], x.item[r], first + k * step);
    }
    for (int r = 0; r < Results; r++) is_usual &= in_range(Method(), next[r], static_cast<double*>(nullptr));
    if (is_usual) {
      for (int r = 0; r < Results; r++) totals[r] = next[r];
      return;
    }
  }
#pragma unroll 1
  for (long long i = first; i < first + Width * step && i < end; i += step) {
    const pack<double, Results> x = compute(load(position(i)));
    for (int r = 0; r < Results; r++) accumulate_at(Method(), totals[r], x.item[r], i);
  }
}

// On a GPU the grid has a block for each 256 * Width elements.
template <int Width, class Load, class Compute, class T>
CUR_INLINE void store(long long n, Load load, Compute compute, T* out) {
#ifdef __CUDA_ARCH__
  visit<Width>(blockIdx.x * 256LL * Width + threadIdx.x, 256, n, load, compute, out);
#else
  for (groups<1> at(n); at.more(); at.next()) out[at.index(0)] = compute(load(at.index(0))).item[0];
#endif
}

// For a matrix of `rows` rows whose source is read across, on a GPU. A thread takes neighbours in a
// row, which lie side by side in the source, and a warp still writes a run of a column.
template <int Width, class Load, class Compute, class T>
CUR_INLINE void store_across(long long n, Load load, Compute compute, long long rows,
                             long long reciprocal, T* out) {
  long long group = blockIdx.x * 256LL + threadIdx.x;
  const long long row = split(group, rows, reciprocal);
  visit<Width>(group * Width * rows + row, rows, n, load, compute, out);
}

// Leaves this block's summary of result k in summaries[k * gridDim.x + blockIdx.x].
template <int Width, class Method, int Results, class Load, class Compute>
CUR_INLINE void reduce(long long n, Load load, Compute compute, summary* summaries) {
  summary totals[Results];
#pragma unroll
  for (int k = 0; k < Results; k++) totals[k] = Method::empty();
  const auto same = [](long long i) { return i; };
#ifdef __CUDA_ARCH__
  constexpr long long tile = 256 * Width;
#pragma unroll 1
  for (long long i = blockIdx.x * tile + threadIdx.x; i < n; i += gridDim.x * tile) {
    add_up<Width, Method>(totals, i, 256, n, same, load, compute);
  }
#else
  for (groups<1> at(n); at.more(); at.next()) add_up<1, Method>(totals, at.index(0), 1, n, same, load, compute);
#endif
#pragma unroll
  for (int k = 0; k < Results; k++) write_summary<Method>(totals[k], summaries + k * gridDim.x);
}

}  // namespace r
}  // namespace cur

#endif
