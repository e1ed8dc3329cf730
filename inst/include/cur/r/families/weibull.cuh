// The Weibull distribution.
#ifndef CUR_R_FAMILIES_WEIBULL_CUH
#define CUR_R_FAMILIES_WEIBULL_CUH

#include "family.cuh"

namespace cur {
namespace special {

struct weibull_family {
  double shape, scale;

  CUR_INLINE bool is_valid() const { return shape > 0 && scale > 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (x < 0 || !bounded(x)) return no_density(is_log);
    if (x == 0 && shape < 1) return infinity();
    const double log_power = shape == 1 ? 0 : (shape - 1) * log_ratio(x, scale);
    return from_log(log_ratio(shape, scale) + log_power - pow(x / scale, shape), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (x <= 0) return wanted.step(true);
    const double hazard = pow(x / scale, shape);
    // The lower tail is then the hazard itself, which has lost digits to underflow.
    if (hazard < least_normal) return wanted.from({true, shape * log_ratio(x, scale)});
    return wanted.from({false, -hazard});
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    if (!is_valid()) return not_a_number();
    const double depth = fabs(given.log_upper(p));
    if (depth < least_normal && given.lower && given.is_log && bounded(p)) {
      return scale * exp(p / shape);
    }
    return depth == 0 || !bounded(depth) ? depth : scale * pow(depth, 1 / shape);
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(weibull, weibull_family, (Real shape, Real scale = 1.0), shape, scale)
}  // namespace r
}  // namespace cur

#endif
