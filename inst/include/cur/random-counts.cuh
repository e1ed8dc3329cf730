// The discrete distributions of cur::rng. Include <cur/random.cuh>, not this.
//
// A mean below 10 is drawn by inversion. Others are by Hormann's transformed rejection, whose
// constants are from "The transformed rejection method for generating Poisson random variables" and
// "The generation of binomial random variates" (both 1993).
#ifndef CUR_RANDOM_COUNTS_CUH
#define CUR_RANDOM_COUNTS_CUH

#include "special/masses.cuh"

namespace cur {

// Adds up masses from zero until they pass a uniform. `ratio(k)` is mass k over mass k - 1.
template <class Ratio>
CUR_INLINE double rng::count_by_search(double mass_at_zero, Ratio ratio) {
  for (;;) {
    double u = uniform(), count = 0;
    // Rounding can leave the total just short of u. The masses then run out, and it starts again.
    for (double mass = mass_at_zero; mass > 0; mass *= ratio(++count)) {
      if (u <= mass) return count;
      u -= mass;
    }
  }
}

// A uniform u on (-1/2, 1/2) proposes the count (2a / (1/2 - |u|) + b) u + centre.
struct rng::hat {
  double a, b, centre;
  double sure;  // the height under which a proposal from the middle needs no test
};

// `log_mass(k)` is the logarithm of mass k over the constant that lifts the hat above every mass.
template <class LogMass>
CUR_INLINE double rng::count_by_rejection(hat shape, double most, LogMass log_mass) {
  for (;;) {
    const philox_block block = bits();
    const double u = unit(block.word[0], block.word[1], 0.0) - 0.5, edge = 0.5 - libm::fabs(u);
    const double v = unit(block.word[2], block.word[3], 0.0);
    const double count = libm::floor((2 * shape.a / edge + shape.b) * u + shape.centre);
    if (edge >= 0.07 && v <= shape.sure) return count;
    if (count < 0 || count > most) continue;
    if (libm::log(v / (shape.a / (edge * edge) + shape.b)) <= log_mass(count)) return count;
  }
}

CUR_FUNCTION double rng::geometric(double prob) {
  if (!(prob > 0 && prob <= 1)) return not_a_number();
  return libm::floor(exponential() / -libm::log1p(-prob));
}

CUR_FUNCTION double rng::poisson(double lambda) {
  if (!(lambda >= 0 && bounded(lambda))) return not_a_number();
  if (lambda < 10) return count_by_search(libm::exp(-lambda), [=](double k) { return lambda / k; });
  const double b = 0.931 + 2.53 * libm::sqrt(lambda);
  // With the 0.43 that is often used here, the hat dips 0.6% below some of the masses.
  const hat shape = {0.02483 * b - 0.059, b, lambda + 0.445, 0.9277 - 3.6224 / (b - 2)};
  return count_by_rejection(shape, special::largest, [=](double k) {
    return special::log_poisson_mass(k, lambda) - libm::log(1.1239 + 1.1328 / (b - 3.4));
  });
}

CUR_FUNCTION double rng::binomial(double size, double prob) {
  const bool is_count = size >= 0 && bounded(size) && size == libm::floor(size);
  if (!is_count || !(prob >= 0 && prob <= 1)) return not_a_number();
  const double p = special::least(prob, 1 - prob), mean = size * p;
  double rarer;
  if (mean < 10) {
    const double odds = p / (1 - p);
    rarer = count_by_search(libm::exp(size * libm::log1p(-p)),
                            [=](double k) { return odds * (size - k + 1) / k; });
  } else {
    const double sd = libm::sqrt(mean * (1 - p)), b = 1.15 + 2.53 * sd;
    const hat shape = {0.0248 * b + 0.01 * p - 0.0873, b, mean + 0.5, 0.92 - 4.2 / b};
    rarer = count_by_rejection(shape, size, [=](double k) {
      const auto x = special::proportion::of(p);
      const double mode = libm::floor(mean + p);
      return special::log_binomial_mass(k, size - k, x) -
             special::log_binomial_mass(mode, size - mode, x) - libm::log((2.83 + 5.1 / b) * sd);
    });
  }
  return prob > 0.5 ? size - rarer : rarer;
}

// Both are a Poisson whose mean is a gamma. As in R, an infinite size stands for a huge one.
CUR_FUNCTION double rng::negative_binomial(double size, double prob) {
  if (!(size > 0 && prob > 0 && prob <= 1)) return not_a_number();
  return poisson(gamma_with_scale(special::least(size, special::largest / 2), (1 - prob) / prob));
}

CUR_FUNCTION double rng::negative_binomial_with_mean(double size, double mu) {
  if (!(size > 0 && mu >= 0 && bounded(mu))) return not_a_number();
  return poisson(bounded(size) ? gamma(size) / size * mu : mu);
}

}  // namespace cur

#endif
