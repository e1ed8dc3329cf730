// R's `^`.
#ifndef CUR_R_POWER_CUH
#define CUR_R_POWER_CUH

#include "types.cuh"

namespace cur {
namespace r {

// x^n by squaring, carried in two doubles so that 10^15 and 3^-2 come out as they do in R.
// A GPU's pow() may be an ulp off even where the result can be represented exactly.
// `size` is |x|^|n|, roughly. Near the ends of a double's range, the result is only right for 10^n.
CUR_FUNCTION double power_by_squaring(double x, int n, double& size) {
  struct pair {
    double high, low;
    CUR_INLINE pair times(pair other) const {
      const double product = rounded_product(high, other.high);
      const double error = libm::fma(high, other.high, -product);
      return {product, error + (high * other.low + low * other.high)};
    }
  };
  pair total = {1, 0}, square = {x, 0};
#pragma unroll 1
  for (unsigned bits = n < 0 ? -n : n; bits != 0; bits /= 2) {
    if (bits % 2) total = total.times(square);
    square = square.times(square);
  }
  size = libm::fabs(total.high);
  if (n >= 0) return total.high + total.low;
  const double inverse = 1 / total.high;
  return inverse + inverse * (libm::fma(-inverse, total.high, 1.0) - inverse * total.low);
}

// For n from -308 to 308.
CUR_ONE_COPY double power_of_ten(int n) {
  double size;
  return power_by_squaring(10, n, size);
}

CUR_INLINE bool is_middling(double size) { return size > 1e-280 && size < 1e280; }

CUR_FUNCTION double whole_power(double x, int n) {
  double size;
  const double result = power_by_squaring(x, n, size);
  return is_middling(size) ? result : libm::pow(x, static_cast<double>(n));
}

template <class Real>
CUR_INLINE Real square(Real x) { return x * x; }

// With a constant exponent, the compiler keeps only one of these cases.
template <class Real>
CUR_FUNCTION Real inline_power(Real base, Real exponent) {
  const auto x = base.value, y = exponent.value;
  if (y == 2) return square(base);
  if (x == 1 || y == 0) return 1.0;
  if (missing(base) || missing(exponent)) return base + exponent;
  if (x == 0) return y > 0 ? 0.0 : infinity();
  const bool whole_exponent = bounded(y) && y == libm::floor(y);
  if (x < 0 && !whole_exponent) return not_a_number();
  if (!bounded(x) && y < 0) return 0.0;
  const bool small_exponent = whole_exponent && libm::fabs(y) <= 1024;
  double size = 0;
  const double result = small_exponent ? power_by_squaring(x, static_cast<int>(y), size) : 0;
  return is_middling(size) ? Real(result) : libm::pow(x, y);
}

template <class Real>
CUR_ONE_COPY Real shared_power(Real base, Real exponent) { return inline_power(base, exponent); }

template <class Real>
CUR_INLINE Real power(Real base, Real exponent) {
  return exponent.value == 2 ? square(base) : shared_power(base, exponent);
}

}  // namespace r
}  // namespace cur

#endif
