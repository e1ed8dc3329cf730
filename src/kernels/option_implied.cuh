// The implied volatility of one option. vignettes/pricing.Rmd derives the formulas.
#pragma once
#include "option_forward.cuh"

// The codes of the factor that R shows.
enum Status { MISSING = -2147483647 - 1, OK = 1, BELOW_INTRINSIC, ABOVE_MAXIMUM, INVALID };

struct Solution {
  double vol;
  Status status;
};

// Two steps are enough from the first guess; the rest is a margin.
constexpr int MAX_STEPS = 5;

// Shares of the price's range are carried times 2^200, to keep the smallest of them normal.
constexpr double UNIT = 0x1p200;

INLINE double rough_root(double x) { return x * rough_inverse_root(x); }

// A first s. On either side of the price's range, a logarithm z of the share gives a number of
// standard deviations as z / sqrt(c + z / 2), which is right for both small and large z. The other
// constants blend the limits of small and large `distance`, to within a quarter everywhere.
INLINE double first_guess(double distance, double share, bool high) {
  double x = fmax(distance * UNIT, 1e-6 * share);  // at the money, take the limit
  double damping = 1 + (high ? rough_root(x / UNIT + 1e-30) : 0.25 * (x / UNIT));
  double ratio = rough_reciprocal(damping);
  double z = total(log_ratio(high ? fma(UNIT, ratio, UNIT - share) : fma(x, ratio, share), share));
  double deviations = z * rough_inverse_root(fma(0.5, z, high ? 2.546 : 5.5));
  double pull = high ? 1 : distance * rough_reciprocal(distance + 4);
  double sum = deviations + rough_root(fma(deviations, deviations, 2 * distance * pull + 1e-30));
  return high ? sum : x * (2 / UNIT) * rough_reciprocal(sum);
}

// The s = vol sqrt(time) at which the out-of-the-money price is `share` of the way from 0 to its
// upper limit or, if `high`, from that limit down to 0. Householder's fourth-order method on the
// logarithm of that share, which needs no exponential and is nearly linear.
INLINE double solve(double distance, double share, bool high) {
  double s = fmax(first_guess(distance, share, high), 1e-300);
#pragma unroll 1
  for (int i = 0; i < MAX_STEPS; i++) {
    double middle = distance * reciprocal(s);
    double near = fma(-0.5, s, middle), far = fma(0.5, s, middle);
    Mills<double> m = mills(high ? -near : near, high ? middle + middle : s);
    double weight = fma(high ? 2.0 : 0.0, m.far, m.drop) * m.unit;
    double miss = fma(-0.5 * near, near, total(log_ratio(weight * (DNORM_0 * UNIT), share)));

    // Derivatives in units of s: the first, then the second and third as ratios to it.
    double first = (high ? -s : s) * reciprocal(weight);
    double second = fma(near, far, -first);
    double third = fma(second, second - first, fma(-3 * middle, middle, -0.25 * s * s));
    double divisor = fma(first, fma(-miss, second, first), miss * miss * third * (1.0 / 6));
    double step = -miss * fma(-0.5 * miss, second, first) * reciprocal(divisor);
    s = fma(s, fmin(fmax(step, -0.5), 1.0), s);
    if (fabs(step) < 5e-5) break;  // what is left is about step^4
  }
  return s;
}

INLINE Solution no_solution(Status status) {
  Solution solution = {0, status};
  set_nan(solution.vol, status == MISSING);
  return solution;
}

INLINE Solution implied(const Contract<double>& c, double price, bool call) {
  bool ordinary = is_ordinary<true>(c) & !outside(c.time);
  if (!ordinary || is_nan(price)) {
    if (has_na(c) || is_na(price)) return no_solution(MISSING);
    if (has_nan(c) || is_nan(price) || has_negative(c)) return no_solution(INVALID);
  }
  Forward<double> f = ordinary ? forward<true>(c) : wide_forward(c);
  if (!ordinary && !(f.asset < infinity() && f.cash < infinity() && c.time < infinity())) {
    return no_solution(INVALID);
  }

  double intrinsic = fmax(call ? f.surplus : -f.surplus, 0.0);
  double limit = call ? f.asset : f.cash;
  double time_value = price - intrinsic;
  // The caller's intrinsic value was rounded too, and not as this one was.
  double slack = intrinsic > 0 ? 4 * EPSILON * limit : 0;
  if (price < 0 || time_value < -slack) return no_solution(BELOW_INTRINSIC);
  if (time_value <= slack) return {0, OK};
  if (price >= limit || c.time == 0) return no_solution(ABOVE_MAXIMUM);

  double range = fmin(f.asset, f.cash);
  bool high = time_value > 0.35 * range;  // either way, Mills' ratio is needed only above -1 / 2
  double part = high ? limit - price : time_value;
  double share = ordinary ? part * UNIT * reciprocal(range) : part / range * UNIT;
  double s = solve(fabs(f.moneyness), fmax(share, 1e-300), high);
  return {ordinary ? s * inverse_root(c.time) : s / sqrt(c.time), OK};
}
