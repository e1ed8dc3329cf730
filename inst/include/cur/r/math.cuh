// R's Math group, where it differs from the C library's. The gamma family is in gamma.cuh.
#ifndef CUR_R_MATH_CUH
#define CUR_R_MATH_CUH

#include "power.cuh"

namespace cur {
namespace r {

// These pass on the NaN that they are given, and with it the difference between NA and NaN.
template <class Real>
CUR_INLINE Real sqrt(Real x) { return libm::sqrt(x.value); }
template <class Real>
CUR_INLINE Real exp(Real x) { return libm::exp(x.value); }
template <class Real>
CUR_INLINE Real log(Real x) { return libm::log(x.value); }
template <class Real>
CUR_INLINE Real abs(Real x) { return libm::fabs(x.value); }

template <class T>
CUR_INLINE whole<T> abs(whole<T> x) { return x.value < 0 ? -x : x; }

#define CUR_FORWARD(name, target) \
  template <class Real>           \
  CUR_INLINE Real name(Real x) { return missing(x) ? x : Real(libm::target(x.value)); }
CUR_FORWARD(floor, floor) CUR_FORWARD(ceiling, ceil) CUR_FORWARD(trunc, trunc)
CUR_FORWARD(round, rint) CUR_FORWARD(expm1, expm1) CUR_FORWARD(log1p, log1p)
CUR_FORWARD(sin, sin) CUR_FORWARD(cos, cos) CUR_FORWARD(tan, tan)
CUR_FORWARD(asin, asin) CUR_FORWARD(acos, acos) CUR_FORWARD(atan, atan)
CUR_FORWARD(sinh, sinh) CUR_FORWARD(cosh, cosh) CUR_FORWARD(tanh, tanh)
CUR_FORWARD(asinh, asinh) CUR_FORWARD(acosh, acosh) CUR_FORWARD(atanh, atanh)
#undef CUR_FORWARD

template <class Real>
CUR_INLINE Real sign(Real x) {
  return missing(x) ? x : Real(static_cast<typename Real::number>((x.value > 0) - (x.value < 0)));
}

template <class Real>
CUR_INLINE Real atan2(Real y, Real x) {
  return missing(x) || missing(y) ? y + x : Real(libm::atan2(y.value, x.value));
}

// Logarithms ------------------------------------------------------------------------------------

// Exact at exact powers of the base, so that floor(log10(1000)) is 3 on every device.
template <class Real>
CUR_FUNCTION Real exact_log(Real x, double base, typename Real::number estimate) {
  if (missing(x)) return x;
  const auto nearest = libm::rint(estimate);
  const bool close = libm::fabs(estimate - nearest) < 1e-4f;
  const bool exact = close && x.value == Real(whole_power(base, static_cast<int>(nearest))).value;
  return exact ? nearest : estimate;
}

template <class Real>
CUR_INLINE Real log2(Real x) { return exact_log(x, 2, libm::log2(x.value)); }
template <class Real>
CUR_INLINE Real log10(Real x) { return exact_log(x, 10, libm::log10(x.value)); }

template <class Real>
CUR_FUNCTION Real log(Real x, Real base) {
  if (base.value == 10) return log10(x);
  if (base.value == 2) return log2(x);
  return missing(x) || missing(base) ? x + base : log(x) / log(base);
}

// Rounding --------------------------------------------------------------------------------------

template <class T>
CUR_ONE_COPY T unscaled(T x, T scale, T extra) { return x / scale / extra; }

// Of the two neighbours with that many digits, the one nearer as a double; on a tie, the even one.
template <class Real>
CUR_ONE_COPY Real round(Real value, Real digits) {
  if (missing(value) || missing(digits)) return value + digits;
  const double x = libm::fabs(static_cast<double>(value.value));
  const double places = libm::floor(digits.value + 0.5);
  if (!bounded(x) || x == 0 || places > 323) return value;
  if (places < -308) return 0.0;
  if (places == 0) return round(value);
  if (places + (libm::logb(x) + 0.5) * 0.30102999566398120 > 15) return value;
  // 10^places can overflow, so what is past 10^308 becomes a second factor.
  const int first = places > 308 ? 308 : static_cast<int>(places);
  const double scale = power_of_ten(first);
  const double extra = power_of_ten(static_cast<int>(places) - first);
  const double scaled = x * scale * extra, count = libm::floor(scaled);
  const double down = unscaled(count, scale, extra), up = unscaled(libm::ceil(scaled), scale, extra);
  const bool even = libm::floor(count / 2) == count / 2;
  const double nearest = x - down < up - x || (x - down == up - x && even) ? down : up;
  return value.value < 0 ? -nearest : nearest;
}

template <class Real>
CUR_ONE_COPY Real signif(Real value, Real digits = 6.0) {
  if (missing(value) || missing(digits)) return value + digits;
  const double x = value.value, wanted = libm::floor(digits.value + 0.5);
  if (!bounded(x) || x == 0 || wanted > 22) return value;
  const int magnitude = static_cast<int>(libm::floor(log10(abs(value)).value));
  const int places = (wanted < 1 ? 0 : static_cast<int>(wanted) - 1) - magnitude;
  if (places <= 0) {
    const double unit = power_of_ten(-places), nearest = libm::rint(x / unit) * unit;
    return bounded(nearest) ? nearest : libm::trunc(x / unit) * unit;
  }
  const int first = places > 308 ? 308 : places;
  const double scale = power_of_ten(first), extra = power_of_ten(places - first);
  return unscaled(libm::rint(x * scale * extra), scale, extra);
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

template <class Real>
CUR_INLINE Real sinpi(Real x) { return missing(x) ? x : sin_half_turns(within_turn(x.value)); }
template <class Real>
CUR_INLINE Real cospi(Real x) {
  return missing(x) ? x : sin_half_turns(0.5 - libm::fabs(within_turn(x.value)));
}
template <class Real>
CUR_INLINE Real tanpi(Real x) { return missing(x) ? x : tan_half_turns(x.value); }

}  // namespace r
}  // namespace cur

#endif
