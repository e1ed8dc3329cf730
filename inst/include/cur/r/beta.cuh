// The beta function and binomial coefficients, with R's values at the edges.
#ifndef CUR_R_BETA_CUH
#define CUR_R_BETA_CUH

#include "../special/stirling.cuh"
#include "families/family.cuh"

namespace cur {
namespace special {

CUR_FUNCTION double log_beta_anywhere(double a, double b) {
  if (a < 0 || b < 0) return not_a_number();
  if (a == 0 || b == 0) return infinity();
  return bounded(a) && bounded(b) ? log_beta(a, b) : -infinity();
}

// The logarithm of |n (n - 1) ... (n - k + 1)| / k!, for a whole k.
CUR_ONE_COPY double log_choose(double n, double k) {
  if (k < 2) return k < 0 ? -infinity() : k == 0 ? 0 : log(fabs(n));
  if (!bounded(n)) return infinity();
  if (!is_fractional(n)) n = rint(n);
  if (n < 0) return n == -1 ? 0 : -log(k) - log_beta_anywhere(-n, k);
  if (n == k) return 0;
  if (n > k - 1) return -log(k) - log_beta(n - k + 1, k);
  // Some factors are negative, and the reflection formula gives their product.
  return log_beta_anywhere(n + 1, k - n) + log(fabs(sin(pi * (n - rint(n)))) / pi);
}

CUR_ONE_COPY double choose(double n, double k) {
  const bool is_whole = !is_fractional(n);
  if (is_whole && k >= 30) n = rint(n);
  if (is_whole && n >= 0 && bounded(n)) k = least(k, rint(n) - k);
  if (k < 0) return 0;
  double value = 1;
  if (k < 30) {
    // Multiplying first keeps whole numbers exact, and dividing first puts off overflow.
    for (double j = 1; j <= k; j++) {
      const double factor = n - (j - 1), product = value * factor;
      value = bounded(product) ? product / j : value / j * factor;
    }
  } else {
    const double negative_factors = n < 0 ? k : greatest(0, k - 1 - floor(n));
    value = (fmod(negative_factors, 2.0) == 1 ? -1 : 1) * exp(log_choose(n, k));
  }
  return is_whole ? rint(value) : value;
}

}  // namespace special

namespace r {

template <class Real>
CUR_INLINE Real lbeta(Real a, Real b) {
  return any_missing(a, b) ? first_na(a, b) : Real(special::log_beta_anywhere(a.value, b.value));
}

template <class Real>
CUR_INLINE Real beta(Real a, Real b) {
  if (any_missing(a, b)) return first_na(a, b);
  return libm::exp(special::log_beta_anywhere(a.value, b.value));
}

template <class Real>
CUR_INLINE Real lchoose(Real n, Real k) {
  if (any_missing(n, k)) return first_na(n, k);
  return special::log_choose(n.value, libm::rint(k.value));
}

template <class Real>
CUR_INLINE Real choose(Real n, Real k) {
  return any_missing(n, k) ? first_na(n, k) : Real(special::choose(n.value, libm::rint(k.value)));
}

}  // namespace r
}  // namespace cur

#endif
