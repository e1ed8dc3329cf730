// Reducing each row or each column of a matrix whose elements come as in fused.cuh.
// src/rust/ops/vector/margins.rs chooses the layout.
#ifndef CUR_R_MARGINS_CUH
#define CUR_R_MARGINS_CUH

#include "fused.cuh"

namespace cur {
namespace r {

// Each statistic has a `method`, and gives its `value` from the summary of the `present` elements.
// Unless that is `decided` by them alone, a missing element makes it missing.
namespace statistic {

template <class Method>
struct of {
  using method = Method;
  static CUR_INLINE bool decided(double) { return false; }
};
struct sum : of<summing> {
  static CUR_INLINE double value(const summary& s, double) { return summing::value(s); }
};
struct mean : of<summing> {
  static CUR_INLINE double value(const summary& s, double present) { return summing::mean(s, present); }
};
struct prod : of<multiplying> {
  static CUR_INLINE double value(const summary& s, double) { return multiplying::value(s); }
};
struct min : of<ranging> {
  static CUR_INLINE double value(const summary& s, double) { return s.a; }
};
struct max : of<ranging> {
  static CUR_INLINE double value(const summary& s, double) { return s.b; }
};
struct any : of<counting> {
  static CUR_INLINE double value(const summary& s, double) { return s.a > 0; }
  static CUR_INLINE bool decided(double value) { return value == 1; }
};
struct all : of<counting> {
  static CUR_INLINE double value(const summary& s, double present) { return s.a == present; }
  static CUR_INLINE bool decided(double value) { return value == 0; }
};
struct which_max : of<locating> {
  static CUR_INLINE double value(const summary& s, double present) {
    return present > 0 ? s.b + 1 : na_value<double>();
  }
};

}  // namespace statistic

struct margin {
  long long results, length;     // so many reductions, of so many items each
  long long is_contiguous;       // whether a reduction's items are next to each other
  long long results_per_block;   // a power of two, up to 256
  long long splits;              // the blocks that share a reduction; each leaves a summary if > 1
  long long is_merging;          // whether the items are those summaries
  long long elements, na_rm;     // of a whole reduction

  CUR_INLINE long long position(long long result, long long item) const {
    return is_contiguous ? result * length + item : item * results + result;
  }
};

template <class Statistic, class T>
CUR_INLINE T margin_value(const summary& s, const margin& m) {
  const double value = Statistic::value(s, static_cast<double>(m.elements - s.skipped));
  const bool is_known = s.skipped == 0 || m.na_rm || Statistic::decided(value);
  if (is_known && !holds_na(value)) return static_cast<T>(value);
  const bool can_be_nan = static_cast<T>(0.5) != 0;
  return can_be_nan && !s.saw_na && !is_known ? static_cast<T>(not_a_number()) : na_value<T>();
}

template <int Width, class Statistic, class Load, class Compute, class T>
CUR_INLINE void reduce_margin(const margin m, Load load, Compute compute, summary* partials, T* out) {
  using Method = typename Statistic::method;
  const unsigned splits = m.splits, per_block = m.results_per_block, part = blockIdx.x % splits;
  const long long first_result = blockIdx.x / splits * m.results_per_block;
  const long long share = splits == 1 ? m.length : (m.length + splits - 1) / splits;
  const long long start = part * share, end = start + share < m.length ? start + share : m.length;
  const auto finish = [=](long long result, const summary& total) {
    if (splits > 1) {
      partials[result * splits + part] = total;
    } else {
      out[result] = margin_value<Statistic, T>(total, m);
    }
  };

#ifdef __CUDA_ARCH__
  // The threads of a result are its lanes. Neighbouring threads read neighbouring elements.
  const unsigned lanes = 256 / per_block, apart = m.is_contiguous ? 1 : per_block;
  const unsigned lane = m.is_contiguous ? threadIdx.x % lanes : threadIdx.x / per_block;
  const long long result = first_result + (m.is_contiguous ? threadIdx.x / lanes : threadIdx.x % per_block);
  const long long origin = m.position(result, 0), stride = m.position(0, 1);
  summary totals[1] = {Method::empty()};
  summary& total = totals[0];
  if (result < m.results && m.is_merging) {
#pragma unroll 1
    for (long long i = lane; i < end; i += lanes) combine<Method>(total, partials[origin + i]);
  } else if (result < m.results) {
#pragma unroll 1
    for (long long i = start + lane; i < end; i += lanes * Width) {
      add_up<Width, Method>(totals, i, lanes, end, [=](long long item) { return origin + item * stride; }, load, compute);
    }
  }
  __shared__ summary shared[256];
#pragma unroll 1
  for (unsigned half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) shared[threadIdx.x] = total;
    __syncthreads();
    if (lane < half) combine<Method>(total, shared[threadIdx.x + half * apart]);
  }
  if (lane == 0 && result < m.results) finish(result, total);
#else
  const long long count = m.results - first_result < per_block ? m.results - first_result : per_block;
  summary totals[256];
  for (long long k = 0; k < count; k++) totals[k] = Method::empty();
  // The inner loop is the one that runs along memory.
  const long long outer = m.is_contiguous ? count : end - start, inner = m.is_contiguous ? end - start : count;
  for (long long a = 0; a < outer; a++) {
    for (long long b = 0; b < inner; b++) {
      const long long k = m.is_contiguous ? a : b, item = start + (m.is_contiguous ? b : a);
      const long long position = m.position(first_result + k, item);
      if (m.is_merging) {
        combine<Method>(totals[k], partials[position]);
      } else {
        accumulate_at(Method(), totals[k], compute(load(position)).item[0], item);
      }
    }
  }
  for (long long k = 0; k < count; k++) finish(first_result + k, totals[k]);
#endif
}

}  // namespace r
}  // namespace cur

#endif
