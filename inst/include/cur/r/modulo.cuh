// x %% y, which takes the sign of y, and x %/% y, which rounds down.
#ifndef CUR_R_MODULO_CUH
#define CUR_R_MODULO_CUH

#include "types.cuh"

namespace cur {
namespace r {

template <class T>
CUR_INLINE whole<T> modulo(whole<T> x, whole<T> y) {
  if (missing(x) || missing(y) || y.value == 0) return whole<T>();
  const T rest = x.value % y.value;
  return whole<T>(rest != 0 && (rest ^ y.value) < 0 ? rest + y.value : rest);
}

template <class T>
CUR_INLINE whole<T> floor_divide(whole<T> x, whole<T> y) {
  if (missing(x) || missing(y) || y.value == 0) return whole<T>();
  const T rest = x.value % y.value;
  return whole<T>(x.value / y.value - (rest != 0 && (rest ^ y.value) < 0));
}

template <class T>
CUR_INLINE bool opposite_signs(T x, T y) { return (x < 0 && y > 0) || (x > 0 && y < 0); }

// Up to this size, a quotient is within one of the true one.
template <class T>
CUR_INLINE bool countable(T q) {
  return libm::fabs(q) <= (sizeof(T) == 8 ? 4503599627370496.0f : 8388608.0f);
}

// x - q * y with a single rounding, which keeps the sign of the exact remainder.
template <class T>
CUR_INLINE T left_over(T x, T q, T y) {
  return q == 0 ? x : libm::fma(-q, y, x);
}

// fmod(x, y), a bit at a time. CUDA's own takes longer to compile than all the rest of a kernel.
template <class T>
CUR_ONE_COPY T long_division(T x, T y) {
  if (!bounded(x) || y == 0) return not_a_number();
  T rest = libm::fabs(x), step = libm::fabs(y);
#pragma unroll 1
  while (2 * step <= rest) step *= 2;
#pragma unroll 1
  for (; rest >= libm::fabs(y); step *= T(0.5)) {
    if (rest >= step) rest -= step;
  }
  return x < 0 ? -rest : rest;
}

template <class T>
CUR_FUNCTION floating<T> floor_divide(floating<T> x, floating<T> y) {
  const T q = libm::floor(x.value / y.value);
  if (!countable(q)) return q;
  return q - opposite_signs(left_over(x.value, q, y.value), y.value);
}

template <class T>
CUR_FUNCTION floating<T> modulo(floating<T> x, floating<T> y) {
  if (y.value == 0) return not_a_number();
  if (missing(x) || missing(y)) return x + y;
  const T q = libm::trunc(x.value / y.value);
  const T rest = countable(q) ? left_over(x.value, q, y.value) : long_division(x.value, y.value);
  if (!opposite_signs(rest, y.value)) return rest == 0 ? 0 : rest;
  // The sum can round to y, as for -1e-17 %% 1. R then gives y, unless the sum is y even with the
  // 11 more bits of its long double.
  const T sum = rest + y.value;
  const bool vanishes = sum == y.value && y.value + 2048.0 * rest == y.value;
  return vanishes && libm::fabs(y.value) <= 9223372036854775808.0f ? 0 : sum;
}

}  // namespace r
}  // namespace cur

#endif
