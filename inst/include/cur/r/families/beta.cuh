// The beta distribution.
#ifndef CUR_R_FAMILIES_BETA_CUH
#define CUR_R_FAMILIES_BETA_CUH

#include "../../special/tails.cuh"
#include "family.cuh"

namespace cur {
namespace special {

struct beta_family {
  double a, b;

  CUR_INLINE bool is_valid() const { return a >= 0 && b >= 0; }

  // A shape of zero or infinity leaves all the mass at 0, 1/2 or 1, or half at each end.
  CUR_INLINE bool is_limit() const { return least(a, b) == 0 || !bounded(greatest(a, b)); }
  CUR_INLINE bool is_at_ends() const { return a == 0 && b == 0; }
  CUR_INLINE double point() const { return a == b ? 0.5 : a > b; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (x < 0 || x > 1) return no_density(is_log);
    if (is_limit()) return point_density(is_at_ends() ? x == 0 || x == 1 : x == point(), is_log);
    if (x > 0 && x < 1) return from_log(log_beta_density(a, b, proportion::of(x)), is_log);
    const double near = x == 0 ? a : b, far = x == 0 ? b : a;
    if (near != 1) return point_density(near < 1, is_log);
    return is_log ? log(far) : far;
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (x <= 0 || x >= 1) return wanted.step(x <= 0);
    if (is_at_ends()) return wanted.from(true, 0.5);
    if (is_limit()) return wanted.step(x < point());
    return wanted.from(beta_tail(a, b, proportion::of(x)));
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(beta, beta_family, (Real shape1, Real shape2), shape1, shape2)
}  // namespace r
}  // namespace cur

#endif
