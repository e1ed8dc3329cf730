// Probabilities as either tail, plain or as logarithms, and the search for a quantile.
#ifndef CUR_SPECIAL_PROBABILITY_CUH
#define CUR_SPECIAL_PROBABILITY_CUH

#include "elementary.cuh"

namespace cur {
namespace special {

// The logarithm of the lower or the upper tail, which is enough to give both accurately.
struct log_tail {
  bool lower;
  double value;

  CUR_INLINE double of(bool lower_tail) const {
    return lower_tail == lower ? value : log_complement(value);
  }
  CUR_INLINE log_tail mirrored() const { return {!lower, value}; }
  CUR_INLINE log_tail smaller() const {
    return value > -log_2 ? log_tail{!lower, log_complement(value)} : *this;
  }
};

CUR_INLINE log_tail empty_tail(bool lower) { return {lower, -infinity()}; }

// The form in which a caller gives or wants a probability.
struct form {
  bool lower, is_log;

  CUR_INLINE double from(log_tail tail) const {
    if (is_log) return tail.of(lower);
    return tail.lower == lower ? exp(tail.value) : 0 - expm1(tail.value);
  }

  // From the plain value of one tail, which is at most a half.
  CUR_INLINE double from(bool is_lower, double tail) const {
    if (is_lower == lower) return is_log ? log(tail) : tail;
    return is_log ? log1p(-tail) : 1 - tail;
  }

  // Where all the mass is on one side.
  CUR_INLINE double step(bool is_below) const { return from(is_below, 0); }

  CUR_INLINE log_tail read(double p) const {
    if (is_log) return {lower, p};
    return p <= 0.5 ? log_tail{lower, log(p)} : log_tail{!lower, log(1 - p)};
  }

  CUR_INLINE double log_upper(double p) const {
    if (is_log) return lower ? log_complement(p) : p;
    return lower ? log1p(-p) : log(p);
  }

  // The plain value of one tail.
  CUR_INLINE double plain(double p, bool lower_tail) const {
    if (lower_tail == lower) return is_log ? exp(p) : p;
    return is_log ? 0 - expm1(p) : 1 - p;
  }
};

// The x > 0 that has the `target` tail, by Newton's method in log(x). If log(x) has a log-concave
// density and `x` starts further out in that tail, each step comes nearer and none overshoots.
// `slope(x, value)` is x times the density over the tail, whose logarithm is `value`.
template <class Tail, class Slope>
CUR_INLINE double find_quantile(log_tail target, double x, Tail tail, Slope slope) {
#pragma unroll 1
  for (int steps = 0; steps < 50 && x > 0 && x <= largest; steps++) {
    const double value = tail(x).of(target.lower), miss = target.value - value;
    const double step = (target.lower ? miss : -miss) / slope(x, value);
    if (step != step) break;
    x *= exp(step);
    if (fabs(miss) < 1e-9 * fabs(target.value) || fabs(step) < 1e-15) break;
  }
  return x;
}

// Below this logarithm of a tail, its ratio to the density is lost to rounding, and a limit serves.
constexpr double remote_tail = -1e8;

}  // namespace special
}  // namespace cur

#endif
