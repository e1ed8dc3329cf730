// R's random generators, one draw at a time.
#ifndef CUR_R_GENERATORS_CUH
#define CUR_R_GENERATORS_CUH

#include "../between.cuh"
#include "../random.cuh"
#include "element.cuh"

namespace cur {
namespace r {

// An element with a stream of random numbers of its own.
struct random_element : element {
  rng generator;
  CUR_INLINE random_element(unsigned long long seed, long long index) : generator(seed, index) {}
};

CUR_INLINE real runif(rng& generator) { return generator.uniform<real::number>(); }

CUR_INLINE real runif(rng& generator, real min, real max = 1.0) {
  if (!bounded(min.value) || !bounded(max.value) || max.value < min.value) return not_a_number();
  const real u = runif(generator), width = max - min;
  const real draw = bounded(width.value) ? min + width * u : min * (1.0 - u) + max * u;
  return strictly_between(draw.value, min.value, max.value);
}

CUR_INLINE real rnorm(rng& generator, real mean = 0.0, real sd = 1.0) {
  if (missing(mean) || !bounded(sd.value) || sd.value < 0) return not_a_number();
  return mean + sd * generator.normal<real::number>();
}

// The rest are drawn in double, whatever the kernel's precision.
#define CUR_GENERATOR(name, method)                           \
  template <class... Reals>                                   \
  CUR_INLINE real name(rng& generator, Reals... parameters) { \
    return generator.method(parameters.value...);             \
  }
CUR_GENERATOR(rexp, exponential)
CUR_GENERATOR(rweibull, weibull)
CUR_GENERATOR(rlnorm, lognormal)
CUR_GENERATOR(rgamma, gamma)
CUR_GENERATOR(rgamma_scale, gamma_with_scale)
CUR_GENERATOR(rchisq, chi_squared)
CUR_GENERATOR(rbeta, beta)
CUR_GENERATOR(rt, student_t)
CUR_GENERATOR(rnbinom_mu, negative_binomial_with_mean)
#undef CUR_GENERATOR

// Where R would give an integer, invalid parameters give NA and not NaN.
CUR_INLINE real as_count(double draw) { return draw == draw ? real(draw) : real(); }

CUR_INLINE real rgeom(rng& generator, real prob) {
  return as_count(generator.geometric(prob.value));
}
CUR_INLINE real rpois(rng& generator, real lambda) {
  return as_count(generator.poisson(lambda.value));
}
CUR_INLINE real rbinom(rng& generator, real size, real prob) {
  return as_count(generator.binomial(size.value, prob.value));
}
CUR_INLINE integer rbinom(rng& generator, integer size, real prob) {
  return as_integer(real64(generator.binomial(size.value, prob.value)));
}
CUR_INLINE real rnbinom(rng& generator, real size, real prob) {
  return as_count(generator.negative_binomial(size.value, prob.value));
}

}  // namespace r
}  // namespace cur

#endif
