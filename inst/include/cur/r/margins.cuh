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
  static CUR_INLINE Method method() { return {}; }
  static CUR_INLINE bool decided(double) { return false; }
};
struct sum : of<summing> {
  static CUR_INLINE double value(const summary& s, double) { return summing::value(s); }
};
struct plain_sum : of<adding> {
  static CUR_INLINE double value(const summary& s, double) { return s.a; }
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
  long long splits;              // the blocks that share a reduction, the last of which finishes it
  long long na_rm;
  summary* partials;             // if there are several: what each has of each result
  unsigned* arrivals;            // and for each group of results, how many have ended

  CUR_INLINE long long position(long long result, long long item) const {
    return is_contiguous ? result * length + item : item * results + result;
  }
};

template <class T, class Statistic>
CUR_INLINE T margin_value(Statistic statistic, const summary& s, const margin& m) {
  const double value = statistic.value(s, static_cast<double>(m.length - s.skipped));
  const bool is_known = s.skipped == 0 || m.na_rm || statistic.decided(value);
  if (is_known && !holds_na(value)) return static_cast<T>(value);
  const bool can_be_nan = static_cast<T>(0.5) != 0;
  return can_be_nan && !s.saw_na && !is_known ? static_cast<T>(not_a_number()) : na_value<T>();
}

template <class Method>
CUR_INLINE methods<Method> alone(Method) { return {}; }

// Calls `finish(result, total)` once for each result. Neighbouring blocks take the same stretch of
// different results, and so find what those share in the cache.
template <int Width, class Method, class Load, class Compute, class Finish>
CUR_INLINE void summarise_margin(Method method, const margin m, Load load, Compute compute, Finish finish) {
  const unsigned splits = m.splits, per_block = m.results_per_block, groups = gridDim.x / splits;
  const unsigned group = blockIdx.x % groups, part = blockIdx.x / groups;
  const long long first_result = group * m.results_per_block;
  const long long share = splits == 1 ? m.length : (m.length + splits - 1) / splits;
  const long long start = part * share, end = start + share < m.length ? start + share : m.length;

#ifdef __CUDA_ARCH__
  // The threads of a result are its lanes. Neighbouring threads read neighbouring elements.
  const unsigned lanes = 256 / per_block, apart = m.is_contiguous ? 1 : per_block;
  const unsigned lane = m.is_contiguous ? threadIdx.x % lanes : threadIdx.x / per_block;
  const long long result = first_result + (m.is_contiguous ? threadIdx.x / lanes : threadIdx.x % per_block);
  const long long origin = m.position(result, 0), stride = m.position(0, 1);
  const bool is_wanted = result < m.results;
  summary totals[1] = {method.empty()};
  summary &total = totals[0], *shared = block_summaries();
#pragma unroll 1
  for (long long i = start + lane; is_wanted && i < end; i += lanes * Width) {
    const auto position = [=](long long item) { return origin + item * stride; };
    add_up<Width>(alone(method), totals, i, lanes, end, position, load, compute);
  }
#pragma unroll 1
  for (bool is_whole = splits == 1;; is_whole = true) {
#pragma unroll 1
    for (unsigned half = lanes / 2; half > 0; half /= 2) {
      if (lane >= half && lane < 2 * half) shared[threadIdx.x] = total;
      __syncthreads();
      if (lane < half) combine(total, shared[threadIdx.x + half * apart], method);
    }
    if (is_whole) break;
    if (lane == 0 && is_wanted) m.partials[part * m.results + result] = total;
    if (!is_last_block(m.arrivals + group, splits)) return;
    total = method.empty();
#pragma unroll 2
    for (unsigned other = lane; is_wanted && other < splits; other += lanes) {
      combine(total, m.partials[other * m.results + result], method);
    }
  }
  if (lane == 0 && is_wanted) finish(result, total);
#else
  const long long count = m.results - first_result < per_block ? m.results - first_result : per_block;
  summary totals[256];
  for (long long k = 0; k < count; k++) totals[k] = method.empty();
  // The inner loop is the one that runs along memory.
  const long long outer = m.is_contiguous ? count : end - start, inner = m.is_contiguous ? end - start : count;
  for (long long a = 0; a < outer; a++) {
    for (long long b = 0; b < inner; b++) {
      const long long k = m.is_contiguous ? a : b, item = start + (m.is_contiguous ? b : a);
      accumulate_at(method, totals[k], compute(load(m.position(first_result + k, item))).item[0], item);
    }
  }
  if (splits > 1) {
    summary* partials = m.partials + first_result;
    for (long long k = 0; k < count; k++) partials[part * m.results + k] = totals[k];
    if (!is_last_block(m.arrivals + group, splits)) return;
    for (long long k = 0; k < count; k++) {
      totals[k] = method.empty();
      for (unsigned other = 0; other < splits; other++) combine(totals[k], partials[other * m.results + k], method);
    }
  }
  for (long long k = 0; k < count; k++) finish(first_result + k, totals[k]);
#endif
}

template <int Width, class Statistic, class Load, class Compute, class T>
CUR_INLINE void reduce_margin(Statistic statistic, const margin m, Load load, Compute compute, T* out) {
  summarise_margin<Width>(statistic.method(), m, load, compute, [=](long long result, const summary& total) {
    out[result] = margin_value<T>(statistic, total, m);
  });
}

}  // namespace r
}  // namespace cur

#endif
