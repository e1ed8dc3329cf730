// Logarithms of Poisson and beta densities that keep their accuracy for parameters of any size, by
// the saddle-point form in Loader, "Fast and accurate computation of binomial probabilities"
// (2000).
#ifndef CUR_SPECIAL_MASSES_CUH
#define CUR_SPECIAL_MASSES_CUH

#include "stirling.cuh"

namespace cur {
namespace special {

// A number from 0 to 1 and its complement. The logarithms hold even where these underflow.
struct proportion {
  double p, q, log_p, log_q;
  double error;  // what the true p has more, and the true q less, than the smaller of them implies

  static CUR_INLINE proportion of(double p) { return {p, 1 - p, log(p), log1p(-p), 0}; }

  // part / (part + rest), for finite numbers that are not both zero.
  static CUR_FUNCTION proportion of(double part, double rest) {
    const double small = least(part, rest), large = greatest(part, rest), odds = small / large;
    const double sum = large + small, share = bounded(sum) ? small / sum : odds / (1 + odds);
    const double error = (fma(-share, sum, small) - share * (small - (sum - large))) / sum;
    const proportion smaller = {share, 1 / (1 + odds), log_ratio(small, large) - log1p(odds),
                                -log1p(odds), bounded(error) ? error : 0};
    return part <= rest ? smaller : smaller.flipped();
  }

  CUR_INLINE proportion flipped() const { return {q, p, log_q, log_p, -error}; }

  // a - (a + b) p, to full accuracy however nearly the terms cancel.
  CUR_FUNCTION double shortfall(double a, double b) const {
    const double large = greatest(a, b) / 2, small = least(a, b) / 2;  // so that the sum is finite
    const double sum = large + small, lost = small - (sum - large);
    const double half = p <= q ? fma(-sum, p, a / 2) - lost * p : fma(sum, q, -b / 2) + lost * q;
    return 2 * (half - sum * error);
  }
};

// x log(x / mean) + mean - x, where `gap` is x - mean.
CUR_FUNCTION double deviance(double x, double mean, double gap) {
  if (fabs(gap) < 0.5 * x) return -x * log1p_excess(-gap / x);
  if (!bounded(mean)) return mean;
  return x * (log_ratio(x, mean) - 1) + mean;
}

// The logarithm of mean^x exp(-mean) / x!, for any finite x >= 0 and mean > 0.
CUR_ONE_COPY double log_poisson_mass(double x, double mean) {
  if (x < stirling_least) return x * log(mean) - mean - log_factorial(x);
  return -deviance(x, mean, x - mean) - stirling_error(x) - 0.5 * log(x) - log_sqrt_2pi;
}

// The deviance of a successes and b failures from what x leads one to expect.
CUR_FUNCTION double binomial_deviance(double a, double b, proportion x) {
  const double gap = x.shortfall(a, b);
  return deviance(a, a * x.p + b * x.p, gap) + deviance(b, a * x.q + b * x.q, -gap);
}

// For finite, positive shapes, and x strictly between 0 and 1.
CUR_ONE_COPY double log_beta_density(double a, double b, proportion x) {
  const double small = least(a, b), large = greatest(a, b);
  if (small < stirling_least) return (a - 1) * x.log_p + (b - 1) * x.log_q - log_beta(a, b);
  const double log_peak = 0.5 * log(small / (1 + small / large)) - log_sqrt_2pi;
  return log_peak - beta_stirling_error(a, b) - x.log_p - x.log_q - binomial_deviance(a, b, x);
}

// The log probability of so many successes and failures, for x strictly between 0 and 1.
CUR_FUNCTION double log_binomial_mass(double successes, double failures, proportion x) {
  if (successes == 0 || failures == 0) return successes * x.log_p + failures * x.log_q;
  return log_beta_density(successes, failures, x) + x.log_p + x.log_q +
         log(1 / successes + 1 / failures);
}

}  // namespace special
}  // namespace cur

#endif
