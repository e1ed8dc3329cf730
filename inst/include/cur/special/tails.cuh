// The incomplete gamma and beta functions, in a time that is bounded whatever the shapes.
//
// Each finds the logarithm of one tail, chosen so that the other can be had from it, by one of:
//   - a power series, for a first shape below one;
//   - the expansion about the normal of Temme, "The asymptotic expansion of the incomplete gamma
//     functions" (1979), for large shapes near the mean, where the others would be slow;
//   - the continued fraction of DiDonato and Morris, "Significant digit computation of the
//     incomplete beta function ratios" (1992), or Legendre's.
// A gamma is the limit of b times a beta as b grows, so the two share these methods.
#ifndef CUR_SPECIAL_TAILS_CUH
#define CUR_SPECIAL_TAILS_CUH

#include "masses.cuh"
#include "probability.cuh"

namespace cur {
namespace special {

// No sum or fraction here needs half as many terms.
constexpr int most_terms = 400;

struct fraction_term {
  double numerator, denominator;
};

// first + n1 / (d1 + n2 / (d2 + ...)), by Lentz's method.
template <class Terms>
CUR_INLINE double continued_fraction(double first, Terms terms) {
  double value = first, upper = first, lower = 0;
#pragma unroll 1
  for (double n = 1; n < most_terms; n++) {
    const fraction_term term = terms(n);
    lower = 1 / (term.denominator + term.numerator * lower);
    upper = term.denominator + term.numerator / upper;
    value *= upper * lower;
    if (!(fabs(upper * lower - 1) > 5e-16)) break;
  }
  return value;
}

// x^a (1 - x)^b / B(a, b) over the lower tail, for x < (a + 1) / (a + b + 2).
// `bx` is b times x, and `gap` is a - (a + b) x.
CUR_ONE_COPY double lower_fraction(double a, double x, double bx, double gap) {
  // Rounding can make the first term zero, which Lentz's method would divide by.
  return continued_fraction(a / (a + 1) * greatest(gap + 1, 1e-30), [=](double n) -> fraction_term {
    const double before = a + (n - 1), inverse = 1 / (before + n), rest = n * (bx - n * x);
    return {before * inverse * ((bx + before * x) * inverse) * rest,
            n + rest * inverse + (a + n) / (a + 2 * n + 1) * (gap + 1 + n * (2 - x))};
  });
}

// The logarithm of the lower tail over x^a / (a B(a, b)), for a < 1 and the same x.
CUR_FUNCTION double log_lower_series(double a, double x, double bx) {
  double term = 1, sum = 0;
#pragma unroll 1
  for (double n = 1; n < most_terms; n++) {
    term *= x - bx / n;
    sum += term / (a + n);
    if (!(fabs(term) > 1e-17 * fabs(sum))) break;
  }
  return log1p(a * sum);
}

CUR_INLINE bool is_nearly_normal(double shape, double deviance) {
  return shape >= 100 && deviance < 8;
}

// Let u be the distance from the mean in standard deviations, and w^2 / 2 the deviance there. Then
// u du/dw = w (1 + skew u - taper u^2), and the density of w is proportional to the normal's times
// w / u. This finds that ratio's power series from the equation, and integrates it from w upwards.
CUR_ONE_COPY double nearly_normal_tail(double deviance, double skew, double taper) {
  constexpr int terms = 18;
  const double w = sqrt(2 * deviance);
  double u[terms] = {1}, ratio[terms] = {1};  // the coefficients of u / w and of w / u
  double square = 1, earlier_square = 0;      // the last two of (u / w)^2
  double power = exp(-deviance - log_sqrt_2pi), moment = erfc(sqrt(deviance)) / 2;
  double earlier_moment = 0, sum = moment;
#pragma unroll 1
  for (int k = 1; k < terms; k++) {
    const double next_square = 2 * (skew * u[k - 1] - taper * earlier_square) / (k + 2);
    earlier_square = square;
    square = next_square;
    double cross = 0, inverse = 0;
#pragma unroll 1
    for (int j = 1; j < k; j++) {
      cross += u[j] * u[k - j];
      inverse += u[j] * ratio[k - j];
    }
    u[k] = (square - cross) / 2;
    ratio[k] = -u[k] - inverse;
    const double next_moment = power + (k - 1) * earlier_moment;
    earlier_moment = moment;
    moment = next_moment;
    power *= w;
    sum += ratio[k] * moment;
  }
  return sum;
}

// Of the gamma distribution with a finite, positive shape a, at any x.
CUR_ONE_COPY log_tail gamma_tail(double a, double x) {
  if (x <= 0 || x > largest) return empty_tail(x <= 0);
  const double gap = a - x;
  if (a < 1 && gap > -1) {
    return {true, a * log(x) - log_factorial(a) + log_lower_series(a, 0, x)};
  }
  const double spread = deviance(a, x, gap);
  if (is_nearly_normal(a, spread)) {
    const double tail = nearly_normal_tail(spread, (gap > 0 ? -1 : 1) / sqrt(a), 0);
    return {gap > 0, log(tail) - stirling_error(a)};
  }
  const auto legendre = [=](double n) -> fraction_term { return {n * (a - n), 2 * n + 1 - gap}; };
  const double fraction =
      gap > -1 ? lower_fraction(a, 0, x, gap) : continued_fraction(1 - gap, legendre);
  return {gap > -1, log_poisson_mass(a, x) + log_ratio(a, fraction)};
}

// Of the beta distribution with finite, positive shapes.
CUR_ONE_COPY log_tail beta_tail(double shape1, double shape2, proportion at) {
  if (!bounded(at.log_p) || !bounded(at.log_q)) return empty_tail(!bounded(at.log_p));
  const double shortfall = at.shortfall(shape1, shape2), small = least(shape1, shape2);
  const double spread = small < stirling_least ? 0 : binomial_deviance(shape1, shape2, at);
  const bool is_central = is_nearly_normal(small, spread);
  // An upper tail is the lower tail of the mirror image.
  const bool lower = shortfall > (is_central ? 0 : at.p - at.q);
  const double a = lower ? shape1 : shape2, b = lower ? shape2 : shape1;
  const proportion x = lower ? at : at.flipped();
  if (is_central) {
    const double sd = sqrt(small / (1 + small / greatest(a, b)));
    const double tail = nearly_normal_tail(spread, sd / b - sd / a, 1 / (a + b));
    return {lower, log(tail) - beta_stirling_error(a, b)};
  }
  if (a < 1) {
    const double leading = a * x.log_p + log_rising(b, a) - log_factorial(a);
    return {lower, least(leading + log_lower_series(a, x.p, b * x.p), 0)};
  }
  const double fraction = lower_fraction(a, x.p, b * x.p, lower ? shortfall : -shortfall);
  return {lower, log_beta_density(a, b, x) + x.log_p + x.log_q - log(fraction)};
}

}  // namespace special
}  // namespace cur

#endif
