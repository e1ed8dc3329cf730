// The continuous distributions of cur::rng. Include <cur/random.cuh>, not this.
#ifndef CUR_RANDOM_CONTINUOUS_CUH
#define CUR_RANDOM_CONTINUOUS_CUH

#include "special/elementary.cuh"

namespace cur {

CUR_FUNCTION double rng::exponential(double rate) {
  const double scale = 1 / rate;
  return scale >= 0 && bounded(scale) ? -libm::log(uniform()) * scale : not_a_number();
}

CUR_FUNCTION double rng::weibull(double shape, double scale) {
  if (scale == 0) return 0;
  if (!(shape > 0 && scale > 0 && bounded(shape) && bounded(scale))) return not_a_number();
  return scale * libm::pow(exponential(), 1 / shape);
}

CUR_FUNCTION double rng::lognormal(double meanlog, double sdlog) {
  if (meanlog != meanlog || !(sdlog >= 0 && bounded(sdlog))) return not_a_number();
  return libm::exp(meanlog + rounded_product(sdlog, normal()));
}

// A gamma draw is body * exp(-decay / shape). A small shape makes that underflow where a ratio of
// two draws would not, so the parts are kept apart.
struct rng::gamma_parts {
  double body, decay;
};

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000), for a finite,
// positive shape. At least 95% of tries are accepted.
CUR_FUNCTION rng::gamma_parts rng::standard_gamma(double shape) {
  const double decay = shape < 1 ? exponential() : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / (3 * libm::sqrt(d));
  for (;;) {
    const double z = normal(), t = c * z, square = z * z;
    if (t <= -1) continue;
    const double u = uniform();
    // The paper's 1 - v + log(v) is written in t, as it would cancel for a large shape.
    if (u < 1 - 0.0331 * square * square ||
        libm::log(u) < square / 2 + d * (3 * special::log1p_excess(t) - t * t * (3 + t))) {
      return {d * ((1 + t) * (1 + t) * (1 + t)), decay};
    }
  }
}

CUR_FUNCTION double rng::gamma_with_scale(double shape, double scale) {
  if (shape != shape || scale != scale) return not_a_number();
  if (shape == 0 || scale == 0) return 0;
  if (shape < 0 || scale < 0) return not_a_number();
  if (!bounded(shape) || !bounded(scale)) return infinity();
  const gamma_parts draw = standard_gamma(shape);
  return (shape < 1 ? draw.body * libm::exp(-draw.decay / shape) : draw.body) * scale;
}

CUR_FUNCTION double rng::gamma(double shape, double rate) {
  return gamma_with_scale(shape, 1 / rate);
}

CUR_FUNCTION double rng::chi_squared(double df) {
  return bounded(df) ? gamma_with_scale(df / 2, 2) : not_a_number();
}

CUR_FUNCTION double rng::beta(double shape1, double shape2) {
  if (!(shape1 >= 0 && shape2 >= 0)) return not_a_number();
  const double small = special::least(shape1, shape2);
  if (small == 0 || !bounded(special::greatest(shape1, shape2))) {
    if (shape1 != shape2) return shape1 > shape2;
    return small == 0 ? uniform() < 0.5 : 0.5;
  }
  const gamma_parts x = standard_gamma(shape1), y = standard_gamma(shape2);
  double odds = y.body / x.body;
  if (small < 1) {
    odds *= libm::exp((x.decay * (small / shape1) - y.decay * (small / shape2)) / small);
  }
  return odds < 1 ? 1 - odds / (1 + odds) : 1 / (1 + odds);
}

CUR_FUNCTION double rng::student_t(double df) {
  if (!(df > 0)) return not_a_number();
  const double z = normal();
  if (!bounded(df)) return z;
  const gamma_parts divisor = standard_gamma(df / 2);
  const double t = z * libm::sqrt(df) / libm::sqrt(divisor.body) * 0.70710678118654752440;
  return df < 2 ? t * libm::exp(divisor.decay / df) : t;
}

}  // namespace cur

#endif
