// Combinations of logarithms and exponentials that would lose digits if written plainly.
// Everything in this folder works in double and knows nothing of R.
#ifndef CUR_SPECIAL_ELEMENTARY_CUH
#define CUR_SPECIAL_ELEMENTARY_CUH

#include "../exact.cuh"

namespace cur {
namespace special {

using namespace libm;

constexpr double log_2 = 0.69314718055994530942;
constexpr double log_sqrt_2pi = 0.91893853320467274178;
constexpr double largest = 1.7976931348623157e308;
constexpr double least_normal = 2.2250738585072014e-308;

CUR_INLINE double least(double x, double y) { return y < x ? y : x; }
CUR_INLINE double greatest(double x, double y) { return y > x ? y : x; }

// log(x / y), even where the ratio is out of range.
CUR_FUNCTION double log_ratio(double x, double y) {
  const double ratio = x / y;
  return ratio >= least_normal && ratio <= largest ? log(ratio) : log(x) - log(y);
}

// log(1 + x) - x. Near zero it is summed from the series of 2 atanh(r), where r = x / (2 + x).
CUR_FUNCTION double log1p_excess(double x) {
  const double r = x / (2 + x), square = r * r;
  if (!(square < 0.04)) return log1p(x) - x;
  double sum = 0;
#pragma unroll
  for (int k = 23; k >= 3; k -= 2) sum = sum * square + 2.0 / k;
  return r * (square * sum - x);
}

// log(1 - exp(x)), for x <= 0.
CUR_FUNCTION double log_complement(double x) {
  return x > -log_2 ? log(0 - expm1(x)) : log1p(-exp(x));
}

}  // namespace special
}  // namespace cur

#endif
