// The negative binomial distribution, by its probability or by its mean.
#ifndef CUR_R_FAMILIES_NEGATIVE_BINOMIAL_CUH
#define CUR_R_FAMILIES_NEGATIVE_BINOMIAL_CUH

#include "poisson.cuh"

namespace cur {
namespace special {

// Both take a finite size, and a chance of success that is not zero.
CUR_FUNCTION double failures_density(double x, double size, proportion success, bool is_log) {
  if (!is_count(x)) return no_density(is_log);
  const double k = rint(x);
  if (size == 0 || !bounded(success.log_q)) return point_mass(k == 0, is_log);
  if (k == 0) return from_log(size * success.log_p, is_log);
  const double log_factor = success.log_p + success.log_q - log(k);
  return from_log(log_beta_density(size, k, success) + log_factor, is_log);
}

CUR_FUNCTION double failures_cdf(double x, double size, proportion success, form wanted) {
  if (x < 0 || size == 0 || !bounded(x)) return wanted.step(x < 0);
  return wanted.from(beta_tail(size, count_up_to(x) + 1, success));
}

struct nbinom_family {
  double size, prob;

  CUR_INLINE bool is_valid() const { return size >= 0 && prob > 0 && prob <= 1; }

  CUR_INLINE double density(double x, bool is_log) const {
    return failures_density(x, least(size, largest), proportion::of(prob), is_log);
  }

  CUR_INLINE double cdf(double x, form wanted) const {
    return bounded(size) ? failures_cdf(x, size, proportion::of(prob), wanted) : not_a_number();
  }
};

struct nbinom_mean_family {
  double size, mean;

  CUR_INLINE bool is_valid() const { return size >= 0 && mean >= 0; }

  // Whether the size is so large that no digit differs from the limit's.
  CUR_INLINE bool is_poisson(double x) const {
    const double reach = 1 + fabs(x) + mean;
    return size >= 1e18 * reach * reach;
  }

  CUR_FUNCTION double density(double x, bool is_log) const {
    if (size == 0) return failures_density(x, 0, {}, is_log);
    if (is_poisson(x) || !bounded(mean)) return poisson_family{mean}.density(x, is_log);
    return failures_density(x, size, proportion::of(size, mean), is_log);
  }

  CUR_FUNCTION double cdf(double x, form wanted) const {
    if (!bounded(mean)) return not_a_number();
    if (is_poisson(x)) return poisson_family{mean}.cdf(x, wanted);
    return failures_cdf(x, size, proportion::of(size, mean), wanted);
  }
};

}  // namespace special

namespace r {
CUR_FAMILY(nbinom, nbinom_family, (Real size, Real prob), size, prob)
CUR_FAMILY(nbinom_mu, nbinom_mean_family, (Real size, Real mu), size, mu)
}  // namespace r
}  // namespace cur

#endif
