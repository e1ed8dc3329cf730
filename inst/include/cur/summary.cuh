// Reductions, shared by the built-in kernels and those that cuda_function() generates.
// Each block leaves one summary in pinned memory, and the host merges those. The order of every
// addition depends on the length alone, so a result has the same bits on every run.
#ifndef CUR_SUMMARY_CUH
#define CUR_SUMMARY_CUH

#include "exact.cuh"

namespace cur {

// Mirrored by `Summary` in src/rust/ops/reduce/summary.rs. Each method gives `a` and `b` its meaning.
struct alignas(16) summary {
  double a, b;
  long long skipped;  // how many values were NA or NaN
  int saw_na;         // whether any of those was NA
  int scaled;         // for a sum: whether a and b are in units of 2^64
};

// The sum is a + b, where b gathers what each addition to a rounded away (Knuth's two-sum).
// R adds in extended precision, where a running total does not overflow. Here, one that would is
// scaled down, as is all that is added to it afterwards.
struct summing {
  static CUR_INLINE summary empty() { return {0, 0}; }
  static CUR_INLINE double value(const summary& s) {
    return (bounded(s.a) ? s.a + s.b : s.a) * (s.scaled ? unit : 1);
  }

  // With one rounding, so that the mean of equal values is that value.
  static CUR_INLINE double mean(const summary& s, double count) {
    const double estimate = s.a / count;
    if (!bounded(estimate)) return estimate;
    return (estimate + (libm::fma(-estimate, count, s.a) + s.b) / count) * (s.scaled ? unit : 1);
  }

  // An overflow, an infinity or a NaN makes b NaN.
  static CUR_INLINE bool in_range(const summary& s) { return !s.scaled && bounded(s.b); }
  static CUR_INLINE void add_in_range(summary& s, double x) {
    const double sum = s.a + x, taken = sum - s.a;
    s.b += (s.a - (sum - taken)) + (x - taken);
    s.a = sum;
  }

  static CUR_INLINE void add(summary& s, double x) {
    const summary before = s;
    add_in_range(s, x);
    if (!in_range(s)) add_scaled(s = before, {x, 0});
  }
  // No sum of the other types can overflow a double.
  static CUR_INLINE void add(summary& s, float x) { add_in_range(s, x); }
  static CUR_INLINE void add(summary& s, int x) { add_in_range(s, x); }
  static CUR_INLINE void add(summary& s, long long x) {
    add_in_range(s, static_cast<double>(x & ~0xFFFFFFFFLL));
    add_in_range(s, static_cast<double>(x & 0xFFFFFFFFLL));
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    const summary before = s;
    add_in_range(s, other.a);
    s.b += other.b;
    if (!in_range(s) || other.scaled) add_scaled(s = before, other);
  }

 private:
  static constexpr double unit = 18446744073709551616.0;

  static CUR_INLINE void add_scaled(summary& s, const summary& other) {
    const double own = s.scaled ? 1 : 1 / unit, others = other.scaled ? 1 : 1 / unit;
    s.a = rounded_product(s.a, own);
    s.b = rounded_product(s.b, own) + rounded_product(other.b, others);
    s.scaled = 1;
    add_in_range(s, rounded_product(other.a, others));
  }
};

// A plain sum, as a matrix product has, in a.
struct adding {
  static CUR_INLINE summary empty() { return {0, 0}; }
  static CUR_INLINE void add(summary& s, double x) { s.a += x; }
  static CUR_INLINE void merge(summary& s, const summary& other) { s.a += other.a; }
};

// How many values are not zero, in a.
struct counting {
  static CUR_INLINE summary empty() { return {0, 0}; }
  static CUR_INLINE void add(summary& s, double x) { s.a += x != 0; }
  static CUR_INLINE void merge(summary& s, const summary& other) { s.a += other.a; }
};

// The least value is a, and the greatest b.
struct ranging {
  static CUR_INLINE summary empty() { return {infinity(), -infinity()}; }
  static CUR_INLINE void add(summary& s, double x) { merge(s, {x, x}); }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    if (other.a < s.a) s.a = other.a;
    if (other.b > s.b) s.b = other.b;
  }
};

// As `ranging`, but a and b hold the bits of 64-bit integers.
struct ranging64 {
  static CUR_INLINE summary empty() {
    return {bit_cast<double>(~na_value<long long>()), bit_cast<double>(na_value<long long>())};
  }
  static CUR_INLINE void add(summary& s, long long x) {
    merge(s, {bit_cast<double>(x), bit_cast<double>(x)});
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    if (bit_cast<long long>(other.a) < bit_cast<long long>(s.a)) s.a = other.a;
    if (bit_cast<long long>(other.b) > bit_cast<long long>(s.b)) s.b = other.b;
  }
};

// The greatest value is a, and b is the first index at which it occurs.
struct locating {
  static CUR_INLINE summary empty() { return {-infinity(), infinity()}; }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    if (other.a > s.a || (other.a == s.a && other.b < s.b)) s.a = other.a, s.b = other.b;
  }
};

// The product is a * 2^b, so that it overflows only if the final result does.
struct multiplying {
  static CUR_INLINE summary empty() { return {1, 0}; }
  static CUR_INLINE double value(const summary& s) {
    return CUR_LIBM(ldexp)(s.a, s.b > 4000 ? 4000 : s.b < -4000 ? -4000 : static_cast<int>(s.b));
  }
  static CUR_INLINE void add(summary& s, double x) {
    int first = 0, second = 0;
    const double fraction = CUR_LIBM(frexp)(x, &first);
    s.a = CUR_LIBM(frexp)(s.a * fraction, &second);
    s.b += first + second;
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    add(s, other.a);
    s.b += other.b;
  }
};

// Only the interpreter has a `method` with any state.
template <class Method, class T>
CUR_INLINE void accumulate(summary& s, T x, Method method = {}) {
  if (x != x || holds_na(x)) {
    s.skipped++;
    s.saw_na |= holds_na(x);
  } else {
    method.add(s, x);
  }
}

// The same without a branch. It is right only if it returns true, and `in_range` then holds too.
template <class Method, class T>
CUR_INLINE bool take_quickly(Method, summary& s, T x) {
  Method::add(s, x);
  return x == x && !holds_na(x);
}
CUR_INLINE bool take_quickly(summing, summary& s, double x) {
  summing::add_in_range(s, x);
  return true;  // a missing value leaves the sum out of range
}

// After values of type T have been taken quickly.
template <class Method, class T>
CUR_INLINE bool in_range(Method, const summary&, const T*) { return true; }
CUR_INLINE bool in_range(summing, const summary& s, const double*) { return summing::in_range(s); }

// The same for the value at an index, which only one method needs.
template <class Method>
CUR_INLINE void accumulate_at(Method method, summary& s, double x, long long) { accumulate(s, x, method); }
CUR_INLINE void accumulate_at(locating, summary& s, double x, long long index) {
  s.skipped += x != x;
  locating::merge(s, {x, static_cast<double>(index)});
}

template <class Method>
CUR_INLINE bool take_quickly_at(Method, summary& s, double x, long long) { return take_quickly(Method(), s, x); }
// A thread's indices only rise, so of equal values it keeps the first.
CUR_INLINE bool take_quickly_at(locating, summary& s, double x, long long index) {
  if (x > s.a) s.a = x, s.b = static_cast<double>(index);
  return x > -infinity();
}

template <class Method>
CUR_INLINE void combine(summary& s, const summary& other, Method method = {}) {
  method.merge(s, other);
  s.skipped += other.skipped;
  s.saw_na |= other.saw_na;
}

#ifdef __CUDA_ARCH__
// Room for one summary from each thread of a block.
CUR_INLINE summary* block_summaries() {
  __shared__ summary shared[256];
  return shared;
}
#endif

// Merges the summaries of a block's threads into out[blockIdx.x]. A block has 256 threads on a GPU
// and one on the CPU device.
template <class Method>
CUR_INLINE void write_summary(summary mine, summary* out, Method method = {}) {
#ifdef __CUDA_ARCH__
  summary* shared = block_summaries();
  shared[threadIdx.x] = mine;
#pragma unroll 1
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      combine(mine, shared[threadIdx.x + half], method);
      shared[threadIdx.x] = mine;
    }
  }
  __syncthreads();  // the array may be used again
#endif
  if (threadIdx.x == 0) out[blockIdx.x] = mine;
}

}  // namespace cur

#endif
