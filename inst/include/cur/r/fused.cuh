// The loops of the kernels that compute device vectors. Each is given two functions, which
// src/rust/ops/vector/emit.rs writes: `load(i)` reads all that element i needs, and
// `compute(loaded)` writes its outputs, and gives a pack of the values that are to be reduced.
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

// The same in a third of the instructions, where every index fits an int. The product is then exact.
CUR_INLINE int split(int& index, int extent, long long reciprocal) {
  const unsigned next = index + 1u, low = reciprocal, high = static_cast<unsigned long long>(reciprocal) >> 32;
  const unsigned long long wide = next;
  const int quotient = (wide * high + (wide * low >> 32)) >> 32, rest = index - quotient * extent;
  index = quotient;
  return rest;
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

// One element of a matrix product, from `Depth` elements of a row and of a column.
template <int Depth>
CUR_INLINE double inner_product(const double* row, long long row_step, const double* column,
                                long long column_step, int depth = Depth) {
  double sum = 0;
#pragma unroll
  for (int k = 0; k < depth; k++) sum += rounded_product(row[k * row_step], column[k * column_step]);
  return sum;
}

// Computes each of first, first + step, ... that is before `end`, up to `Width`.
template <int Width, class Load, class Compute>
CUR_INLINE void visit(long long first, long long step, long long end, Load load, Compute compute) {
  decltype(load(0)) loaded[Width];
#pragma unroll
  for (int k = 0; k < Width; k++) loaded[k] = load(first + k * step < end ? first + k * step : end - 1);
#pragma unroll
  for (int k = 0; k < Width; k++) {
    if (first + k * step < end) compute(loaded[k]);
  }
}

// The steps of <cur/summary.cuh>, for results that have a method each.
template <class... Methods>
struct methods {
  static constexpr int most = sizeof...(Methods);
  using values = pack<double, most>;

#define CUR_FOR_EACH(step) int r = -1; ((r++, step), ...)
  CUR_INLINE void clear(summary* s) const { CUR_FOR_EACH(s[r] = Methods::empty()); }
  CUR_INLINE void take(summary* s, const values& x, long long i) const {
    CUR_FOR_EACH(accumulate_at(Methods(), s[r], x.item[r], i));
  }
  CUR_INLINE void take_quickly(summary* s, const values& x, long long i, bool& is_usual) const {
    CUR_FOR_EACH(is_usual &= take_quickly_at(Methods(), s[r], x.item[r], i));
  }
  CUR_INLINE void check(const summary* s, bool& is_usual) const {
    CUR_FOR_EACH(is_usual &= in_range(Methods(), s[r], static_cast<double*>(nullptr)));
  }
  CUR_INLINE void write(const summary* s, summary* out) const {
    CUR_FOR_EACH(write_summary<Methods>(s[r], out + r * gridDim.x));
  }
#undef CUR_FOR_EACH
};

// Adds the results of such items, each at its `position`, to `totals`. Usually one branch serves all
// of them, which lets their additions overlap. After a missing value they are taken again one by one.
template <int Width, class Methods, class Position, class Load, class Compute>
CUR_INLINE void add_up(Methods by, summary (&totals)[Methods::most], long long first, long long step,
                       long long end, Position position, Load load, Compute compute) {
  if constexpr (Width > 1) {
    if (first + (Width - 1) * step < end) {
      decltype(load(0)) loaded[Width];
#pragma unroll
      for (int k = 0; k < Width; k++) loaded[k] = load(position(first + k * step));
      summary next[Methods::most];
      for (int r = 0; r < Methods::most; r++) next[r] = totals[r];
      bool is_usual = true;
#pragma unroll
      for (int k = 0; k < Width; k++) by.take_quickly(next, compute(loaded[k]), first + k * step, is_usual);
      by.check(next, is_usual);
      if (is_usual) {
        for (int r = 0; r < Methods::most; r++) totals[r] = next[r];
        return;
      }
    }
  }
#pragma unroll 1
  for (long long i = first; i < first + Width * step && i < end; i += step) {
    by.take(totals, compute(load(position(i))), i);
  }
}

// On a GPU the grid has a block for each 256 * Width elements.
template <int Width, class Load, class Compute>
CUR_INLINE void store(long long n, Load load, Compute compute) {
#ifdef __CUDA_ARCH__
  visit<Width>(blockIdx.x * 256LL * Width + threadIdx.x, 256, n, load, compute);
#else
  for (groups<1> at(n); at.more(); at.next()) compute(load(at.index(0)));
#endif
}

// For a matrix of `rows` rows whose source is read across, on a GPU. A thread takes neighbours in a
// row, which lie side by side in the source, and a warp still writes a run of a column.
template <int Width, class Load, class Compute>
CUR_INLINE void store_across(long long n, Load load, Compute compute, long long rows, long long reciprocal) {
  long long group = blockIdx.x * 256LL + threadIdx.x;
  const long long row = split(group, rows, reciprocal);
  visit<Width>(group * Width * rows + row, rows, n, load, compute);
}

// Leaves this block's summary of result k in summaries[k * gridDim.x + blockIdx.x]. Which thread takes
// an element does not depend on `Width`, and is as in src/kernels/reduce.cu.
template <int Width, class Methods, class Load, class Compute>
CUR_INLINE void reduce(Methods by, long long n, Load load, Compute compute, summary* summaries) {
  summary totals[Methods::most];
  by.clear(totals);
  const auto same = [](long long i) { return i; };
#ifdef __CUDA_ARCH__
  constexpr long long tile = 2048;
#pragma unroll 1
  for (long long i = blockIdx.x * tile + threadIdx.x; i < n;) {
    add_up<Width>(by, totals, i, 256, n, same, load, compute);
    i += 256 * Width;
    if (i % tile < 256) i += (gridDim.x - 1) * tile;
  }
#else
  for (groups<1> at(n); at.more(); at.next()) add_up<1>(by, totals, at.index(0), 1, n, same, load, compute);
#endif
  by.write(totals, summaries);
}

// Whether this block is the last of `blocks` to get here, and so sees all that the others wrote before.
// The count starts at 0, and is left so.
CUR_INLINE bool is_last_block(unsigned* count, unsigned blocks) {
#ifdef __CUDA_ARCH__
  __threadfence();
  __syncthreads();
  const bool is_last = __syncthreads_or(threadIdx.x == 0 && atomicInc(count, blocks - 1) == blocks - 1);
  __threadfence();
  return is_last;
#else
  return __atomic_add_fetch(count, 1, __ATOMIC_ACQ_REL) == blocks && (*count = 0, true);
#endif
}

}  // namespace r
}  // namespace cur

#endif
