// int64 beside doubles, and under rounding. No digit is lost that bit64 would keep: a double result
// that would need more than its 53 bits for a whole number is NA, as an integer that overflows is.
// A kernel with an int64 always computes in double.
#ifndef CUR_R_INTEGER64_CUH
#define CUR_R_INTEGER64_CUH

#include "math.cuh"
#include "modulo.cuh"

namespace cur {
namespace r {

constexpr double two_to_53 = 9007199254740992.0, two_to_63 = 9223372036854775808.0;

CUR_INLINE real as_exact_real(integer64 x) {
  const real near = as_real(x);
  return near.value < two_to_63 && static_cast<long long>(near.value) == x.value ? near : real();
}
CUR_INLINE real as_exact_real(real x) { return x; }

// Whether a number is one that an int64 can hold, and that int64.
CUR_INLINE bool is_whole(integer64 x) { return !missing(x); }
CUR_INLINE bool is_whole(real x) {
  return libm::fabs(x.value) < two_to_63 && x.value == libm::trunc(x.value);
}
template <class T>
CUR_INLINE integer64 whole_part(T x) { return integer64(static_cast<long long>(x.value)); }

// Whether a result is where an int64 has every whole number, and a double does not.
CUR_INLINE bool needs_int64(real x) {
  return libm::fabs(x.value) >= two_to_53 && libm::fabs(x.value) <= two_to_63;
}

// A bound of a range that has an int64 among its bounds, whose terms are doubles.
template <class T>
CUR_INLINE real as_range_bound(T x) { return needs_int64(as_real(x)) ? real() : as_real(x); }

// Comparison and extremes -----------------------------------------------------------------------

// -1, 0 or 1, as x is less than y, equal to it, or greater.
CUR_INLINE real order(integer64 x, real y) {
  if (missing(x) || missing(y)) return real();
  const double near = static_cast<double>(x.value);
  if (near != y.value) return near < y.value ? -1.0 : 1.0;
  if (!is_whole(y)) return y.value > 0 ? -1.0 : 1.0;
  const long long other = whole_part(y).value;
  return static_cast<double>((x.value > other) - (x.value < other));
}

#define CUR_COMPARISON(op)                                                              \
  CUR_INLINE comparison operator op(integer64 x, real y) { return order(x, y) op 0.0; } \
  CUR_INLINE comparison operator op(real x, integer64 y) { return 0.0 op order(y, x); }
CUR_EACH_COMPARISON
#undef CUR_COMPARISON

CUR_INLINE real pmin(integer64 x, real y, logical na_rm = logical(false)) {
  const bool x_wins = is_true(x < y) || (missing(y) && is_true(na_rm));
  return x_wins ? as_exact_real(x) : pmin(as_real(x), y, na_rm);
}

CUR_INLINE real pmax(integer64 x, real y, logical na_rm = logical(false)) {
  const bool x_wins = is_true(x > y) || (missing(y) && is_true(na_rm));
  return x_wins ? as_exact_real(x) : pmax(as_real(x), y, na_rm);
}

// Arithmetic ------------------------------------------------------------------------------------

CUR_INLINE real operator+(integer64 x, real y) {
  const real whole = libm::trunc(y.value);
  const integer64 sum = is_whole(whole) ? x + whole_part(whole) : integer64();
  return missing(sum) ? as_real(x) + y : as_exact_real(sum) + (y - whole);
}
CUR_INLINE real operator+(real x, integer64 y) { return y + x; }
CUR_INLINE real operator-(integer64 x, real y) { return x + -y; }
CUR_INLINE real operator-(real x, integer64 y) { return -y + x; }

CUR_INLINE real operator*(integer64 x, real y) {
  const real product = as_real(x) * y;
  if (!needs_int64(product)) return product;
  return libm::fma(as_exact_real(x).value, y.value, -product.value) == 0 ? product : real();
}
CUR_INLINE real operator*(real x, integer64 y) { return y * x; }

#define CUR_DIVISION(name)                                                        \
  template <class X, class Y>                                                     \
  CUR_INLINE real mixed_##name(X x, Y y) {                                        \
    const bool in_int64 = is_whole(x) && is_whole(y) && y.value != 0;             \
    if (in_int64) return as_exact_real(name(whole_part(x), whole_part(y)));       \
    return name(as_exact_real(x), as_exact_real(y));                              \
  }                                                                               \
  CUR_INLINE real name(integer64 x, real y) { return mixed_##name(x, y); }        \
  CUR_INLINE real name(real x, integer64 y) { return mixed_##name(x, y); }
CUR_DIVISION(modulo)
CUR_DIVISION(floor_divide)
#undef CUR_DIVISION

template <class X, class Y>
CUR_FUNCTION real int64_power(X x, Y y) {
  const real result = inline_power(as_real(x), as_exact_real(y));
  if (!needs_int64(result) || !is_whole(x) || !is_whole(y)) return result;
  integer64 product(1);
  for (int k = 0; k < y.value; k++) product = product * whole_part(x);
  return missing(product) ? result : as_exact_real(product);
}

// Rounding --------------------------------------------------------------------------------------

CUR_INLINE integer64 floor(integer64 x) { return x; }
CUR_INLINE integer64 ceiling(integer64 x) { return x; }
CUR_INLINE integer64 trunc(integer64 x) { return x; }

// A tie goes to the even neighbour.
CUR_FUNCTION integer64 round(integer64 x, real digits = 0.0) {
  if (missing(x) || missing(digits)) return integer64();
  const double places = libm::floor(digits.value + 0.5);
  if (places >= 0) return x;
  if (places < -19) return integer64(0);
  unsigned long long unit = 1;
  for (int k = 0; k > places; k--) unit *= 10;
  const unsigned long long size = abs(x).value, count = size / unit, rest = size % unit;
  const bool up = rest > unit / 2 || (rest == unit / 2 && count % 2 == 1);
  const long long nearest = static_cast<long long>((count + up) * unit);
  return nearest < 0 ? integer64() : integer64(x.value < 0 ? -nearest : nearest);
}

CUR_FUNCTION integer64 signif(integer64 x, real digits = 6.0) {
  double length = 0;
  for (long long rest = x.value; rest != 0; rest /= 10) length++;
  return round(x, pmax(digits, real(1.0)) - length);
}

}  // namespace r
}  // namespace cur

#endif
