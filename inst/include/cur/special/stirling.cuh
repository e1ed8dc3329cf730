// Logarithms of gamma and beta functions, in forms that do not cancel.
#ifndef CUR_SPECIAL_STIRLING_CUH
#define CUR_SPECIAL_STIRLING_CUH

#include "elementary.cuh"

namespace cur {
namespace special {

// From here on, seven terms of Stirling's series are right to the last digit.
constexpr double stirling_least = 10;

// Stirling's series is S(1 / x). This gives S(u), and the `slope` (S(u) - S(v)) / (u - v).
CUR_INLINE double stirling_series(double u, double v, double& slope) {
  const double coefficients[] = {1. / 156,  -691. / 360360, 1. / 1188, -1. / 1680,
                                 1. / 1260, -1. / 360,      1. / 12};
  double even = 0, even_slope = 0;
#pragma unroll
  for (int k = 0; k < 7; k++) {
    even_slope = even_slope * (v * v) + even;
    even = even * (u * u) + coefficients[k];
  }
  slope = even + v * (u + v) * even_slope;
  return u * even;
}

// log(x!) less the logarithm of Stirling's formula, for x >= stirling_least.
CUR_FUNCTION double stirling_error(double x) {
  double unused;
  return stirling_series(1 / x, 0, unused);
}

CUR_FUNCTION double beta_stirling_error(double a, double b) {
  return stirling_error(a) + stirling_error(b) - stirling_error(a + b);
}

CUR_ONE_COPY double log_gamma(double x) { return lgamma(x); }

// log(x!) for x >= 0. For a small x, what 1 + x loses is put back along the slope.
CUR_FUNCTION double log_factorial(double x) {
  const double sum = 1 + x, lost = x < 0.25 ? x - (sum - 1) : 0;
  return log_gamma(sum) + lost * (1.6449340668482264 * least(x, 0.25) - 0.5772156649015329);
}

// log(Gamma(x + step) / Gamma(x)), which keeps its relative accuracy as the step goes to zero.
// Either x >= stirling_least or the step is below that.
CUR_ONE_COPY double log_rising(double x, double step) {
  if (x < stirling_least && step >= x) return log_gamma(x + step) - log_gamma(x);
  double growth = 0;  // the product of the factors 1 + step / x that are stepped over, less one
  for (; x < stirling_least; x++) growth += (1 + growth) * (step / x);
  const double u = 1 / (x + step), v = 1 / x;
  double slope;
  stirling_series(u, v, slope);
  return step * log(x + step) + x * log1p_excess(step / x) - 0.5 * log1p(step / x) -
         step * u * v * slope - log1p(growth);
}

// For finite, positive a and b.
CUR_ONE_COPY double log_beta(double a, double b) {
  const double small = least(a, b), large = greatest(a, b), odds = small / large;
  if (small == 1) return 0 - log(large);
  if (large < stirling_least) return log_gamma(small) + (log_gamma(large) - log_gamma(a + b));
  if (small < stirling_least) return log_gamma(small) - log_rising(large, small);
  return log_sqrt_2pi - 0.5 * log(large) + (small - 0.5) * (log(odds) - log1p(odds)) -
         large * log1p(odds) + beta_stirling_error(a, b);
}

}  // namespace special
}  // namespace cur

#endif
