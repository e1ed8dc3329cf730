// The gamma function and its kin, with R's values at their poles.
#ifndef CUR_R_GAMMA_CUH
#define CUR_R_GAMMA_CUH

#include "math.cuh"

namespace cur {
namespace r {

CUR_INLINE bool is_pole(double x) { return x <= 0 && x == libm::floor(x); }

template <class Real>
CUR_FUNCTION Real gamma(Real x) {
  if (missing(x)) return x;
  if (is_pole(x.value)) return not_a_number();
  if (x.value > 23 || x.value != libm::floor(x.value)) return libm::tgamma(x.value);
  double product = 1;  // exact up to 22!
  for (int factor = 2; factor < x.value; factor++) product *= factor;
  return product;
}

template <class Real>
CUR_INLINE Real lgamma(Real x) { return missing(x) ? x : Real(libm::lgamma(x.value)); }

template <class Real>
CUR_INLINE Real factorial(Real x) { return gamma(x + 1.0); }
template <class Real>
CUR_INLINE Real lfactorial(Real x) { return lgamma(x + 1.0); }

// Both reflect a negative argument, step it up to 15, and sum the series in Bernoulli numbers.
template <class Real>
CUR_FUNCTION Real digamma(Real value) {
  if (missing(value)) return value;
  double x = value.value, sum = 0;
  if (is_pole(x)) return not_a_number();
  if (x < 0) {
    if (x - libm::floor(x) != 0.5) sum = -3.141592653589793 / tan_half_turns(x);
    x = 1 - x;
  }
  for (; x < 15; x++) sum -= 1 / x;
  const double w = 1 / (x * x);
  const double late = 1. / 240 - w * (1. / 132 - w * (691. / 32760));
  const double series = w * (1. / 12 - w * (1. / 120 - w * (1. / 252 - w * late)));
  return sum + libm::log(x) - 0.5 / x - series;
}

template <class Real>
CUR_FUNCTION Real trigamma(Real value) {
  if (missing(value)) return value;
  if (is_pole(value.value)) return infinity();
  double x = value.value < 0 ? 1.0 - value.value : value.value, sum = 0;
  for (; x < 15; x++) sum += 1 / (x * x);
  const double w = 1 / (x * x);
  const double late = 1. / 30 - w * (5. / 66 - w * (691. / 2730));
  sum += (1 + 0.5 / x + w * (1. / 6 - w * (1. / 30 - w * (1. / 42 - w * late)))) / x;
  if (value.value > 0) return sum;
  const double cosecant = 3.141592653589793 / sin_half_turns(within_turn(value.value));
  return cosecant * cosecant - sum;
}

}  // namespace r
}  // namespace cur

#endif
