// The normal and logistic distributions, with the arguments and edge cases of R's.
#ifndef CUR_R_DISTRIBUTIONS_CUH
#define CUR_R_DISTRIBUTIONS_CUH

#include "families/arguments.cuh"

namespace cur {
namespace r {
namespace standard {

constexpr double log_sqrt_2pi = 0.91893853320467274178;
constexpr double inverse_sqrt_2pi = 0.39894228040143267794;
constexpr double sqrt_half = 0.70710678118654752440;
constexpr double sqrt_half_excess = 4.833646656726457e-17;  // of that double over the true value

// exp(-z^2 / 2) magnifies the rounding of z^2, so that error is put back.
template <class T>
CUR_FUNCTION T density(T z) {
  if (libm::fabs(z) > 40) return 0;
  const T square = rounded_product(z, z), error = libm::fma(z, z, -square);
  return T(inverse_sqrt_2pi) * libm::exp(-square / 2) * (1 - error / 2);
}

template <class T>
CUR_FUNCTION T cdf(T z) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == sizeof(float) ? normcdff(z) : normcdf(static_cast<double>(z));
#else
  const double t = rounded_product(-sqrt_half, static_cast<double>(z)), p = libm::erfc(t) / 2;
  if (t < 1 || p == 0) return p;
  // As above, for the rounding of z / sqrt(2).
  const double error = libm::fma(-sqrt_half, static_cast<double>(z), -t) + sqrt_half_excess * z;
  return p * (1 - 2 * t * error);
#endif
}

// cdf(z) / density(z) for z < -10, by Laplace's continued fraction.
CUR_FUNCTION double mills_ratio(double z) {
  double denominator = -z;
  for (int k = 14; k > 0; k--) denominator = k / denominator - z;
  return 1 / denominator;
}

CUR_FUNCTION double log_cdf(double z) {
  if (z > 0) return libm::log1p(-cdf(-z));
  if (z >= -10) return libm::log(cdf(z));
  return -z / 2 * z - log_sqrt_2pi + libm::log(mills_ratio(z));
}

// The z <= 0 at which log_cdf() is log_p. Newton's method converges from any start, as that is
// concave, and this start is within 0.3.
CUR_FUNCTION double tail_quantile(double log_p) {
  if (!bounded(log_p)) return log_p;
  const double t = libm::sqrt(-log_p) / sqrt_half;
  double z = (libm::log(t) + log_sqrt_2pi) / t - t;
  if (t > 1e8) return z;
  for (int step = 0; step < 6; step++) {
    const double ratio = z < -10 ? mills_ratio(z) : cdf(z) / density(z);
    const double change = (log_cdf(z) - log_p) * ratio;
    z -= change;
    if (libm::fabs(change) < 1e-9) break;
  }
  return z;
}

template <class T>
CUR_FUNCTION T quantile(T p) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == sizeof(float) ? normcdfinvf(p) : normcdfinv(static_cast<double>(p));
#else
  if (p < 0.25) return tail_quantile(libm::log(static_cast<double>(p)));
  if (p > 0.75) return -tail_quantile(libm::log(1.0 - p));
  // Working from the centre keeps the relative accuracy of a small z.
  double z = (p - 0.5) / inverse_sqrt_2pi;
  for (int step = 0; step < 4; step++) z -= (libm::erf(z * sqrt_half) / 2 - (p - 0.5)) / density(z);
  return z;
#endif
}

CUR_FUNCTION double log_quantile(double log_p) {
  if (log_p < -1.5) return tail_quantile(log_p);
  return log_p < -0.5 ? quantile(libm::exp(log_p)) : -quantile(-libm::expm1(log_p));
}

}  // namespace standard

template <class Real>
CUR_INLINE Real dnorm(Real x, Real mean = 0.0, Real sd = 1.0, logical log = logical(false)) {
  if (any_missing(x, mean, sd) || sd.value < 0) return first_na(x, mean, sd);
  const double none = is_set(log) ? -infinity() : 0;
  if (!bounded(sd.value)) return none;
  if (missing(x - mean)) return not_a_number();
  if (sd.value == 0) return x.value == mean.value ? infinity() : none;
  const Real z = (x - mean) / sd;
  if (!is_set(log)) return standard::density(z.value) / sd.value;
  return -(standard::log_sqrt_2pi + 0.5 * z * z + libm::log(sd.value));
}

template <class Real>
CUR_INLINE Real pnorm(Real q, Real mean = 0.0, Real sd = 1.0, logical lower_tail = logical(true),
                      logical log_p = logical(false)) {
  if (any_missing(q, mean, sd) || sd.value < 0 || missing(q - mean)) return first_na(q, mean, sd);
  auto z = ((q - mean) / sd).value;
  if (z != z) z = q.value < mean.value ? -infinity() : infinity();
  if (sd.value == 0) z = q.value < mean.value ? -infinity() : infinity();
  if (!is_set(lower_tail)) z = -z;
  return is_set(log_p) ? Real(standard::log_cdf(z)) : Real(standard::cdf(z));
}

template <class Real>
CUR_INLINE Real qnorm(Real p, Real mean = 0.0, Real sd = 1.0, logical lower_tail = logical(true),
                      logical log_p = logical(false)) {
  if (any_missing(p, mean, sd) || !is_probability(p.value, log_p)) return first_na(p, mean, sd);
  Real z = is_set(log_p) ? Real(standard::log_quantile(p.value)) : standard::quantile(p.value);
  if (!is_set(lower_tail)) z = -z;
  if (!bounded(z.value)) return z;
  return sd.value < 0 ? Real(not_a_number()) : mean + sd * z;
}

template <class Real>
CUR_INLINE Real dlogis(Real x, Real location = 0.0, Real scale = 1.0,
                       logical log = logical(false)) {
  if (any_missing(x, location, scale) || scale.value <= 0) return first_na(x, location, scale);
  const auto z = libm::fabs(((x - location) / scale).value), odds = libm::exp(-z);
  if (is_set(log)) return -(z + libm::log(scale.value) + 2 * libm::log1p(odds));
  return odds / (1 + odds) / (1 + odds) / scale.value;
}

template <class Real>
CUR_INLINE Real plogis(Real q, Real location = 0.0, Real scale = 1.0,
                       logical lower_tail = logical(true), logical log_p = logical(false)) {
  if (any_missing(q, location, scale) || scale.value <= 0) return first_na(q, location, scale);
  const auto z = ((is_set(lower_tail) ? q - location : location - q) / scale).value;
  if (!is_set(log_p)) return 1 / (1 + libm::exp(-z));
  return (z < 0 ? z : 0) - libm::log1p(libm::exp(-libm::fabs(z)));
}

template <class Real>
CUR_INLINE Real qlogis(Real p, Real location = 0.0, Real scale = 1.0,
                       logical lower_tail = logical(true), logical log_p = logical(false)) {
  if (any_missing(p, location, scale) || !is_probability(p.value, log_p)) {
    return first_na(p, location, scale);
  }
  const auto x = p.value;
  Real z = !is_set(log_p) ? libm::log(x / (1 - x))
           : x > -0.7f    ? x - libm::log(0 - libm::expm1(x))
                          : x - libm::log1p(-libm::exp(x));
  if (!is_set(lower_tail)) z = -z;
  if (!bounded(z.value)) return z;
  return scale.value < 0 ? Real(not_a_number()) : location + scale * z;
}

}  // namespace r
}  // namespace cur

#endif
