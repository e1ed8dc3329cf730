// The Poisson distribution.
#ifndef CUR_R_FAMILIES_POISSON_CUH
#define CUR_R_FAMILIES_POISSON_CUH

#include "../../special/tails.cuh"
#include "family.cuh"

namespace cur {
namespace special {

struct poisson_family {
  double mean;

  CUR_INLINE bool is_valid() const { return mean >= 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (!is_count(x) || !bounded(mean)) return no_density(is_log);
    if (mean == 0) return point_mass(rint(x) == 0, is_log);
    return from_log(log_poisson_mass(rint(x), mean), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (x < 0 || !bounded(x)) return wanted.step(x < 0);
    return wanted.from(gamma_tail(count_up_to(x) + 1, mean).mirrored());
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(pois, poisson_family, (Real lambda), lambda)
}  // namespace r
}  // namespace cur

#endif
