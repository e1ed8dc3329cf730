// Student's t distribution.
#ifndef CUR_R_FAMILIES_T_CUH
#define CUR_R_FAMILIES_T_CUH

#include "../../special/tails.cuh"
#include "../distributions.cuh"
#include "family.cuh"

namespace cur {
namespace special {

// df / (df + t^2), which has a beta distribution. The square may be out of range.
CUR_FUNCTION proportion t_proportion(double t, double df) {
  const double root = sqrt(df), size = fabs(t);
  const double small = least(size, root), large = greatest(size, root);
  const double odds = small / large * (small / large), log_sum = log1p(odds);
  const proportion smaller = {odds / (1 + odds), 1 / (1 + odds),
                              2 * log_ratio(small, large) - log_sum, -log_sum, 0};
  return size > root ? smaller : smaller.flipped();
}

// These three take a finite, positive df.
CUR_ONE_COPY double log_t_density(double t, double df) {
  return (df / 2 + 0.5) * t_proportion(t, df).log_p - log_beta(df / 2, 0.5) - log(df) / 2;
}

// A tail of the absolute value.
CUR_ONE_COPY log_tail folded_t_tail(double t, double df) {
  return beta_tail(df / 2, 0.5, t_proportion(t, df)).mirrored();
}

// The target is at most a half.
CUR_ONE_COPY double folded_t_quantile(double df, log_tail target) {
  // The density is greatest at zero, and the upper tail is at most (1 + t^2 / df)^(-df / 2).
  const double start = target.lower ? exp(target.value - log_t_density(0, df)) / 2
                                    : sqrt(df) * sqrt(expm1(-target.value / df * 2));
  const auto slope = [=](double t, double value) {
    if (value < remote_tail) return df * t_proportion(t, df).q;
    return 2 * exp(log_t_density(t, df) + log(t) - value);
  };
  const auto tail = [=](double t) { return folded_t_tail(t, df); };
  return find_quantile(target, least(start, largest), tail, slope);
}

struct t_family {
  double df;

  CUR_INLINE bool is_valid() const { return df > 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (!bounded(x)) return no_density(is_log);
    return from_log(bounded(df) ? log_t_density(x, df) : -x / 2 * x - log_sqrt_2pi, is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (!bounded(df)) {
      const double z = wanted.lower ? x : -x;
      return wanted.is_log ? r::standard::log_cdf(z) : r::standard::cdf(z);
    }
    const log_tail folded = folded_t_tail(x, df);
    if (wanted.is_log && wanted.lower == (x < 0)) return folded.of(false) - log_2;
    return wanted.from(x < 0, form{false, false}.from(folded) / 2);
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    const log_tail target = given.read(p).smaller();
    const double sign = target.lower ? -1 : 1;
    if (!bounded(target.value)) return sign * infinity();
    if (!is_valid()) return not_a_number();
    if (!bounded(df)) {
      const double z = given.is_log ? r::standard::log_quantile(p) : r::standard::quantile(p);
      return given.lower ? z : -z;
    }
    // Near the median, the mass between -t and t is what holds the digits.
    const double between = fabs(given.is_log ? expm1(p + log_2) : 2 * p - 1);
    if (between < 1e-16) return 0;
    const bool is_central = between < 0.5;
    const double value = is_central ? log(between) : target.value + log_2;
    return sign * folded_t_quantile(df, {is_central, value});
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(t, t_family, (Real df), df)
}  // namespace r
}  // namespace cur

#endif
