// The exponential distribution.
#ifndef CUR_R_FAMILIES_EXPONENTIAL_CUH
#define CUR_R_FAMILIES_EXPONENTIAL_CUH

#include "family.cuh"

namespace cur {
namespace special {

struct exponential_family {
  double scale;

  CUR_INLINE bool is_valid() const { return scale >= 0; }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (scale == 0) return not_a_number();
    if (x < 0) return no_density(is_log);
    return is_log ? -x / scale - log(scale) : exp(-x / scale) / scale;
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    return x <= 0 ? wanted.step(true) : wanted.from({false, -x / scale});
  }

  CUR_FUNCTION double quantile(double p, form given) const {
    if (!is_valid()) return not_a_number();
    const double depth = -given.log_upper(p);
    return depth == 0 ? 0 : scale * depth;
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(exp, exponential_family, (Real rate = 1.0), scale_of(rate))
}  // namespace r
}  // namespace cur

#endif
