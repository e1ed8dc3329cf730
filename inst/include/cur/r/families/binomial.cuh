// The binomial distribution.
#ifndef CUR_R_FAMILIES_BINOMIAL_CUH
#define CUR_R_FAMILIES_BINOMIAL_CUH

#include "../../special/tails.cuh"
#include "family.cuh"

namespace cur {
namespace special {

struct binomial_family {
  double size, prob;

  CUR_INLINE bool is_valid() const {
    return size >= 0 && !is_fractional(size) && prob >= 0 && prob <= 1;
  }

  CUR_FUNCTION double density(double x, bool is_log) const {
    const double k = rint(x), n = rint(size);
    if (!is_count(x) || k > n) return no_density(is_log);
    if (prob == 0 || prob == 1) return point_mass(k == (prob == 0 ? 0 : n), is_log);
    if (!bounded(n)) return no_density(is_log);
    return from_log(log_binomial_mass(k, n - k, proportion::of(prob)), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (!bounded(size)) return not_a_number();
    const double k = count_up_to(x), n = rint(size);
    if (x < 0 || k >= n) return wanted.step(x < 0);
    return wanted.from(beta_tail(k + 1, n - k, proportion::of(prob)).mirrored());
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(binom, binomial_family, (Real size, Real prob), size, prob)
}  // namespace r
}  // namespace cur

#endif
