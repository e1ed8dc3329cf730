// The log-normal distribution.
#ifndef CUR_R_FAMILIES_LOGNORMAL_CUH
#define CUR_R_FAMILIES_LOGNORMAL_CUH

#include "../distributions.cuh"
#include "family.cuh"

namespace cur {
namespace special {

struct lognormal_family {
  double mean, sd;

  CUR_INLINE bool is_valid() const { return sd >= 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (!bounded(x) && log(x) == mean) return not_a_number();
    if (sd == 0) return point_density(log(x) == mean, is_log);
    if (x <= 0) return no_density(is_log);
    const double z = (log(x) - mean) / sd;
    return from_log(-(z / 2 * z + log_sqrt_2pi + log(x) + log(sd)), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (x <= 0) return wanted.step(true);
    const r::logical lower(wanted.lower), is_log(wanted.is_log);
    return r::pnorm<r::real64>(log(x), mean, sd, lower, is_log).value;
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    const r::logical lower(given.lower), is_log(given.is_log);
    return exp(r::qnorm<r::real64>(p, mean, sd, lower, is_log).value);
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(lnorm, lognormal_family, (Real meanlog = 0.0, Real sdlog = 1.0), meanlog, sdlog)
}  // namespace r
}  // namespace cur

#endif
