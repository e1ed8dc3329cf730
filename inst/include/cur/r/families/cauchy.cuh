// The Cauchy distribution.
#ifndef CUR_R_FAMILIES_CAUCHY_CUH
#define CUR_R_FAMILIES_CAUCHY_CUH

#include "family.cuh"

namespace cur {
namespace special {

struct cauchy_family {
  double location, scale;

  CUR_INLINE bool is_valid() const { return scale > 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    const double z = fabs(x - location) / scale;
    if (!is_log) return 1 / (pi * (z < 1 ? scale * (1 + z * z) : scale + scale * z * z));
    return -(z < 1e100 ? log1p(z * z) : 2 * log(z)) - log(pi) - log(scale);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    const double z = (x - location) / scale;
    return wanted.from(z < 0, atan2(1.0, fabs(z)) / pi);
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    if (scale <= 0 || !bounded(scale)) return scale == 0 ? location : not_a_number();
    const double below = given.plain(p, true), above = given.plain(p, false);
    const double tail = least(below, above), sign = below < above ? -1 : 1;
    if (tail == 0) return location + sign * infinity();
    if (given.plain(p, given.lower) == 0.5) return location;
    const double reach = tail < 0.25 ? scale / tan(pi * tail) : scale * tan(pi * (0.5 - tail));
    return location + sign * reach;
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(cauchy, cauchy_family, (Real location = 0.0, Real scale = 1.0), location, scale)
}  // namespace r
}  // namespace cur

#endif
