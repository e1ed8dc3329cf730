// The geometric distribution.
#ifndef CUR_R_FAMILIES_GEOMETRIC_CUH
#define CUR_R_FAMILIES_GEOMETRIC_CUH

#include "family.cuh"

namespace cur {
namespace special {

struct geometric_family {
  double prob;

  CUR_INLINE bool is_valid() const { return prob > 0 && prob <= 1; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (!is_count(x)) return no_density(is_log);
    const double log_failures = rint(x) == 0 ? 0 : rint(x) * log1p(-prob);
    return is_log ? log(prob) + log_failures : prob * exp(log_failures);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (x < 0) return wanted.step(true);
    return wanted.from({false, (count_up_to(x) + 1) * log1p(-prob)});
  }

  // As in R, a probability that rounding has put just past a step still gives that step.
  CUR_FUNCTION double quantile(double p, form given) const {
    if (!is_valid()) return not_a_number();
    if (prob == 1) return 0;
    return greatest(0, ceil(given.log_upper(p) / log1p(-prob) - 1 - 1e-12));
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(geom, geometric_family, (Real prob), prob)
}  // namespace r
}  // namespace cur

#endif
