// The uniform distribution.
#ifndef CUR_R_FAMILIES_UNIFORM_CUH
#define CUR_R_FAMILIES_UNIFORM_CUH

#include "family.cuh"

namespace cur {
namespace special {

struct uniform_family {
  double low, high;

  CUR_INLINE bool is_valid() const { return low <= high; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (low == high) return not_a_number();
    if (x < low || x > high) return no_density(is_log);
    return is_log ? -log(high - low) : 1 / (high - low);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (!bounded(low) || !bounded(high)) return not_a_number();
    if (x >= high || x <= low) return wanted.step(x < high);
    const double share = (wanted.lower ? x - low : high - x) / (high - low);
    return wanted.is_log ? log(share) : share;
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    if (!is_valid() || !bounded(low) || !bounded(high)) return not_a_number();
    return low + rounded_product(given.plain(p, true), high - low);
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(unif, uniform_family, (Real min = 0.0, Real max = 1.0), min, max)
}  // namespace r
}  // namespace cur

#endif
