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

template <class Real, class... Flags>
CUR_INLINE Real dunif(Real x, Real min = 0.0, Real max = 1.0, Flags... flags) {
  return density<special::uniform_family>(wants_log(flags...), x, min, max);
}

template <class Real, class... Flags>
CUR_INLINE Real punif(Real q, Real min = 0.0, Real max = 1.0, Flags... flags) {
  return probability<special::uniform_family>(form_of(flags...), q, min, max);
}

template <class Real, class... Flags>
CUR_INLINE Real qunif(Real p, Real min = 0.0, Real max = 1.0, Flags... flags) {
  return inverse<special::uniform_family>(form_of(flags...), p, min, max);
}

}  // namespace r
}  // namespace cur

#endif
