// The rules of cumsum(), cumprod(), cummin() and cummax(), and their loop on the CPU device. That of
// a GPU is in scan-tiles.cuh.
#ifndef CUR_R_SCAN_CUH
#define CUR_R_SCAN_CUH

#include "../summary.cuh"

namespace cur {
namespace r {

// A run of elements. Here `saw_na` describes its first missing value, which all that follow take.
struct run : summary {
  // Of its running sums, for integer overflow. A product keeps the rest of `a` in `lowest`.
  double lowest, highest;
};
static_assert(sizeof(run) == 48, "src/rust/ops/scan.rs makes room for these");

struct cumsum : summing { using base = summing; };

// Each stretch starts from a total that was multiplied in another order. With twice the digits,
// all orders round alike, so a factor of 1 leaves the result as it is, and a lesser one never raises it.
struct cumprod : multiplying {
  using base = cumprod;
  static CUR_INLINE void add(summary& s, double x) {
    int exponent = 0;
    const double fraction = CUR_LIBM(frexp)(x, &exponent);
    multiply(static_cast<run&>(s), fraction, 0, exponent);
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    multiply(static_cast<run&>(s), other.a, static_cast<const run&>(other).lowest, other.b);
  }

 private:
  // Both fractions are from 1/2 to 1, unless they are zero or not finite.
  static CUR_INLINE void multiply(run& s, double high, double low, double exponent) {
    const double product = rounded_product(s.a, high);
    const double error = libm::fma(s.a, high, -product) + (s.a * low + s.lowest * high);
    const bool is_usual = bounded(product) && product != 0;
    const double sum = is_usual ? product + error : product;
    const bool is_small = libm::fabs(sum) < 0.5;
    s.lowest = is_usual ? (error - (sum - product)) * (1 + is_small) : 0;
    s.a = sum * (1 + is_small);
    s.b += exponent - is_small;
  }
};

template <class Method>
constexpr bool keeps_low_part = false;
template <>
constexpr bool keeps_low_part<cumprod> = true;

struct cummin : ranging {
  using base = ranging;
  static CUR_INLINE double value(const run& s) { return s.a; }
};
struct cummax : ranging {
  using base = ranging;
  static CUR_INLINE double value(const run& s) { return s.b; }
};

// The value of a run that has nothing missing, and is in range.
template <class Method>
CUR_INLINE double usual_value(Method, const run& s) { return Method::value(s); }
CUR_INLINE double usual_value(cumsum, const run& s) { return s.a + s.b; }

template <class Method, bool CanOverflow>
struct scanner {
  static constexpr int per_thread = 8;

  static CUR_INLINE run empty() {
    run s;
    static_cast<summary&>(s) = Method::empty();
    s.lowest = s.highest = 0;
    return s;
  }

  template <class T>
  static CUR_INLINE void extend(run& s, T x) {
    if (s.skipped) return;
    accumulate<Method>(s, x);
    if (CanOverflow) reach(s, s.a, s.a);
  }

  // Extends `s` by `count` values, and writes each result to `out` if it `Writes`. Usually one branch
  // serves them all, from their `copy`, which may be `out`. Otherwise they are taken again from `x`.
  template <bool Writes, class T, class In, class Out>
  static CUR_INLINE void extend_all(run& s, const T* copy, const In* x, long long count, Out* out) {
    if (count >= per_thread && !s.skipped) {
      T values[per_thread];
#pragma unroll
      for (int k = 0; k < per_thread; k++) values[k] = copy[k];
      run next = s;
      bool is_usual = true;
#pragma unroll
      for (int k = 0; k < per_thread; k++) {
        is_usual &= take_quickly(typename Method::base(), next, values[k]);
        if (CanOverflow) reach(next, next.a, next.a);
        if (Writes) out[k] = CanOverflow ? result<Out>(next) : static_cast<Out>(usual_value(Method(), next));
      }
      if (is_usual && in_range(typename Method::base(), next, copy)) {
        s = next;
        return;
      }
    }
#pragma unroll 1
    for (int k = 0; k < per_thread && k < count; k++) {
      extend(s, x[k]);
      if (Writes) out[k] = result<Out>(s);
    }
  }

  static CUR_INLINE run join(run left, const run& right) {
    if (left.skipped) return left;
    if (CanOverflow) reach(left, left.a + right.lowest, left.a + right.highest);
    combine<Method>(left, right);
    return left;
  }

  static CUR_INLINE void reach(run& s, double low, double high) {
    if (low < s.lowest) s.lowest = low;
    if (high > s.highest) s.highest = high;
  }

  template <class Out>
  static CUR_INLINE Out result(const run& s) {
    if (s.saw_na || s.lowest < -2147483647 || s.highest > 2147483647) return na_value<Out>();
    return static_cast<Out>(s.skipped ? not_a_number() : Method::value(s));
  }

  // It runs twice. With a null output each block totals its stretch of the input. Then it starts
  // from the totals before it, and writes its results.
  template <class In, class Out>
  static CUR_INLINE void scan_stretch(long long n, const In* x, run* totals, Out* out) {
    const long long stretch = (n + gridDim.x - 1) / gridDim.x;
    const long long first = blockIdx.x * stretch, end = first + stretch < n ? first + stretch : n;
    run so_far = empty();
    for (unsigned block = 0; out && block < blockIdx.x; block++) so_far = join(so_far, totals[block]);
    for (long long i = first; i < end; i += per_thread) {
      if (out) {
        extend_all<true>(so_far, x + i, x + i, end - i, out + i);
      } else {
        extend_all<false>(so_far, x + i, x + i, end - i, out);
      }
    }
    if (!out) totals[blockIdx.x] = so_far;
  }
};

}  // namespace r
}  // namespace cur

#endif
