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

}  // namespace r
}  // namespace cur

#endif
