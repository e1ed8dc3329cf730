// The gamma and chi-squared distributions.
#ifndef CUR_R_FAMILIES_GAMMA_CUH
#define CUR_R_FAMILIES_GAMMA_CUH

#include "../../special/tails.cuh"
#include "family.cuh"

namespace cur {
namespace special {

// For a finite, positive shape and scale, and a target that is at most a half but not zero.
CUR_ONE_COPY double gamma_quantile(double a, double scale, log_tail target) {
  // The lower tail is at most x^a / a!, and for a tiny x it is just that.
  const double log_root = a < 1e300 ? log_factorial(a) / a : log(a) - 1;
  const double log_least = target.of(true) / a + log_root;
  if (log_least < -40) return exp(log_least + log(scale));
  // Chernoff's bounds give a start that is beyond the answer.
  const double depth = -target.value, width = sqrt(2.0) * sqrt(a) * sqrt(depth);
  const double start = target.lower ? greatest(a - width, exp(log_least)) : a + width + depth;
  if (width < 1e-15 * a) return a * scale;
  const auto slope = [=](double x, double value) {
    return value < remote_tail ? fabs(x - a) : exp(log_poisson_mass(a, x) + log(a) - value);
  };
  const auto tail = [=](double x) { return gamma_tail(a, x); };
  return scale * find_quantile(target, least(start, largest), tail, slope);
}

struct gamma_family {
  double shape, scale;

  CUR_INLINE bool is_valid() const { return shape >= 0 && scale > 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (x < 0) return no_density(is_log);
    if (shape == 0 || (x == 0 && shape != 1)) return point_density(x == 0 && shape < 1, is_log);
    const double z = x / scale;
    if (!bounded(z) || !bounded(shape) || !bounded(scale)) return no_density(is_log);
    if (shape == 1) return from_log(-z - log(scale), is_log);
    if (shape < stirling_least || z < least_normal) {
      const double power = (shape - 1) * log_ratio(x, scale);
      return from_log(power - log_gamma(shape) - log(scale) - z, is_log);
    }
    return from_log(log_poisson_mass(shape, z) + log_ratio(shape, x), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    const double z = x / scale;
    if (z != z) return z;
    if (shape == 0 || !bounded(shape)) return wanted.step(shape == 0 ? z <= 0 : z <= largest);
    return wanted.from(gamma_tail(shape, z));
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    const log_tail target = given.read(p).smaller();
    if (!bounded(target.value)) return target.lower ? 0 : infinity();
    if (!is_valid()) return not_a_number();
    if (shape == 0) return 0;
    return bounded(shape) ? gamma_quantile(shape, scale, target) : shape * scale;
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(gamma, gamma_family, (Real shape, Real rate = 1.0), shape, scale_of(rate))
CUR_FAMILY(gamma_scale, gamma_family, (Real shape, Real scale), shape, scale)
CUR_FAMILY(chisq, gamma_family, (Real df), df / 2.0, Real(2.0))
}  // namespace r
}  // namespace cur

#endif
