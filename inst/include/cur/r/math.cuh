// R's Math group and `^`, where they differ from the C library's.
#ifndef CUR_R_MATH_CUH
#define CUR_R_MATH_CUH

#include "types.cuh"

namespace cur {
namespace r {

// These pass on the NaN that they are given, and with it the difference between NA and NaN.
CUR_INLINE real sqrt(real x) { return libm::sqrt(x.value); }
CUR_INLINE real exp(real x) { return libm::exp(x.value); }
CUR_INLINE real log(real x) { return libm::log(x.value); }
CUR_INLINE real abs(real x) { return libm::fabs(x.value); }

template <class T>
CUR_INLINE whole<T> abs(whole<T> x) { return x.value < 0 ? -x : x; }

#define CUR_FORWARD(name, target) \
  CUR_INLINE real name(real x) { return missing(x) ? x : real(libm::target(x.value)); }
CUR_FORWARD(floor, floor) CUR_FORWARD(ceiling, ceil) CUR_FORWARD(trunc, trunc)
CUR_FORWARD(round, rint) CUR_FORWARD(expm1, expm1) CUR_FORWARD(log1p, log1p)
CUR_FORWARD(sin, sin) CUR_FORWARD(cos, cos) CUR_FORWARD(tan, tan)
CUR_FORWARD(asin, asin) CUR_FORWARD(acos, acos) CUR_FORWARD(atan, atan)
CUR_FORWARD(sinh, sinh) CUR_FORWARD(cosh, cosh) CUR_FORWARD(tanh, tanh)
CUR_FORWARD(asinh, asinh) CUR_FORWARD(acosh, acosh) CUR_FORWARD(atanh, atanh)
CUR_FORWARD(lgamma, lgamma)
#undef CUR_FORWARD

CUR_INLINE real sign(real x) {
  return missing(x) ? x : real(static_cast<number>((x.value > 0) - (x.value < 0)));
}

CUR_INLINE real atan2(real y, real x) {
  return missing(x) || missing(y) ? y + x : real(libm::atan2(y.value, x.value));
}

// Powers ----------------------------------------------------------------------------------------

// x^n by squaring, carried in two doubles so that 10^15 and 3^-2 come out as they do in R.
// A GPU's pow() may be an ulp off even where the result can be represented exactly.
CUR_FUNCTION double whole_power(double x, int n) {
  struct pair {
    double high, low;
    CUR_INLINE pair times(pair other) const {
      const double product = rounded_product(high, other.high);
      const double error = libm::fma(high, other.high, -product);
      return {product, error + (high * other.low + low * other.high)};
    }
  };
  pair result = {1, 0}, square = {x, 0};
  for (int bits = n < 0 ? -n : n; bits != 0; bits /= 2) {
    if (bits % 2) result = result.times(square);
    square = square.times(square);
  }
  const double size = libm::fabs(result.high);
  if (!(size > 1e-280 && size < 1e280)) return libm::pow(x, static_cast<double>(n));
  if (n >= 0) return result.high + result.low;
  const double inverse = 1 / result.high;
  return inverse + inverse * (libm::fma(-inverse, result.high, 1.0) - inverse * result.low);
}

CUR_INLINE real square(real x) { return x * x; }

CUR_FUNCTION real power(real base, real exponent) {
  const number x = base.value, y = exponent.value;
  if (y == 2) return square(base);
  if (x == 1 || y == 0) return 1.0;
  if (missing(base) || missing(exponent)) return base + exponent;
  if (x == 0) return y > 0 ? 0.0 : infinity();
  const bool whole_exponent = bounded(y) && y == libm::floor(y);
  if (x < 0 && !whole_exponent) return not_a_number();
  if (!bounded(x) && y < 0) return 0.0;
  if (whole_exponent && libm::fabs(y) <= 1024) return whole_power(x, static_cast<int>(y));
  return libm::pow(x, y);
}

// Exact at exact powers of the base, so that floor(log10(1000)) is 3 on every device.
CUR_FUNCTION real exact_log(real x, double base, number estimate) {
  if (missing(x)) return x;
  const number nearest = libm::rint(estimate);
  const bool close = libm::fabs(estimate - nearest) < 1e-4f;
  const bool exact = close && x.value == number(whole_power(base, static_cast<int>(nearest)));
  return exact ? nearest : estimate;
}

CUR_INLINE real log2(real x) { return exact_log(x, 2, libm::log2(x.value)); }
CUR_INLINE real log10(real x) { return exact_log(x, 10, libm::log10(x.value)); }

CUR_FUNCTION real log(real x, real base) {
  if (base.value == 10) return log10(x);
  if (base.value == 2) return log2(x);
  return missing(x) || missing(base) ? x + base : log(x) / log(base);
}

// Rounding --------------------------------------------------------------------------------------

// Of the two neighbours with that many digits, the one nearer as a double; on a tie, the even one.
CUR_FUNCTION real round(real value, real digits) {
  if (missing(value) || missing(digits)) return value + digits;
  const double x = libm::fabs(static_cast<double>(value.value));
  const double places = libm::floor(digits.value + 0.5);
  if (!bounded(x) || x == 0 || places > 323) return value;
  if (places < -308) return 0.0;
  if (places == 0) return round(value);
  if (places + (libm::logb(x) + 0.5) * 0.30102999566398120 > 15) return value;
  // 10^places can overflow, so what is past 10^308 becomes a second factor.
  const int first = places > 308 ? 308 : static_cast<int>(places);
  const double scale = whole_power(10, first);
  const double extra = whole_power(10, static_cast<int>(places) - first);
  const double scaled = x * scale * extra, count = libm::floor(scaled);
  const double down = count / scale / extra, up = libm::ceil(scaled) / scale / extra;
  const bool even = libm::floor(count / 2) == count / 2;
  const double nearest = x - down < up - x || (x - down == up - x && even) ? down : up;
  return value.value < 0 ? -nearest : nearest;
}

CUR_FUNCTION real signif(real value, real digits = 6.0) {
  if (missing(value) || missing(digits)) return value + digits;
  const double x = value.value, wanted = libm::floor(digits.value + 0.5);
  if (!bounded(x) || x == 0 || wanted > 22) return value;
  const int magnitude = static_cast<int>(libm::floor(log10(abs(value)).value));
  const int places = (wanted < 1 ? 0 : static_cast<int>(wanted) - 1) - magnitude;
  if (places <= 0) {
    const double unit = whole_power(10, -places), nearest = libm::rint(x / unit) * unit;
    return bounded(nearest) ? nearest : libm::trunc(x / unit) * unit;
  }
  const int first = places > 308 ? 308 : places;
  const double scale = whole_power(10, first), extra = whole_power(10, places - first);
  return libm::rint(x * scale * extra) / scale / extra;
}

// Multiples of pi -------------------------------------------------------------------------------

// sin(pi * x) for |x| <= 1, folded so that whole numbers give exactly zero.
CUR_FUNCTION double sin_half_turns(double x) {
  const double folded = libm::fabs(x) <= 0.5 ? x : (x > 0 ? 1 : -1) - x;
  return libm::sin(3.141592653589793 * folded);
}

// x less the nearest even number, which is exact.
CUR_INLINE double within_turn(double x) { return x - 2 * libm::rint(x / 2); }

CUR_FUNCTION double tan_half_turns(double x) {
  const double rest = x - libm::rint(x);
  if (libm::fabs(rest) == 0.5) return not_a_number();
  return libm::fabs(rest) == 0.25 ? 4 * rest : libm::tan(3.141592653589793 * rest);
}

CUR_INLINE real sinpi(real x) { return missing(x) ? x : sin_half_turns(within_turn(x.value)); }
CUR_INLINE real cospi(real x) {
  return missing(x) ? x : sin_half_turns(0.5 - libm::fabs(within_turn(x.value)));
}
CUR_INLINE real tanpi(real x) { return missing(x) ? x : tan_half_turns(x.value); }

// The gamma family ------------------------------------------------------------------------------

CUR_INLINE bool is_pole(double x) { return x <= 0 && x == libm::floor(x); }

CUR_FUNCTION real gamma(real x) {
  if (missing(x)) return x;
  if (is_pole(x.value)) return not_a_number();
  if (x.value > 23 || x.value != libm::floor(x.value)) return libm::tgamma(x.value);
  double product = 1;  // exact up to 22!
  for (int factor = 2; factor < x.value; factor++) product *= factor;
  return product;
}

CUR_INLINE real factorial(real x) { return gamma(x + 1.0); }
CUR_INLINE real lfactorial(real x) { return lgamma(x + 1.0); }

// Both reflect a negative argument, step it up to 15, and sum the series in Bernoulli numbers.
CUR_FUNCTION real digamma(real value) {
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

CUR_FUNCTION real trigamma(real value) {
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
