// R's scalar types and operators, for the code that cuda_function() generates.
// The translator converts both operands to one type, so no operator here mixes types.
// CUR_REAL, float or double, is the precision of the whole kernel.
#ifndef CUR_R_TYPES_CUH
#define CUR_R_TYPES_CUH

#include "../exact.cuh"

namespace cur {
namespace r {

using number = CUR_REAL;

// Each type starts out as NA.
struct logical {
  int value;  // 0, 1 or NA
  CUR_INLINE logical() : value(na_value<int>()) {}
  CUR_INLINE explicit logical(int x) : value(x) {}
};

template <class T>
struct whole {
  T value;
  CUR_INLINE whole() : value(na_value<T>()) {}
  CUR_INLINE explicit whole(T x) : value(x) {}
};
using integer = whole<int>;
using integer64 = whole<long long>;

struct real {
  number value;
  CUR_INLINE real() : value(na_value<number>()) {}
  CUR_INLINE real(double x) : value(static_cast<number>(x)) {}
  CUR_INLINE real(float x) : value(x) {}
};

// Missing values --------------------------------------------------------------------------------

CUR_INLINE bool missing(logical x) { return holds_na(x.value); }
CUR_INLINE bool missing(real x) { return x.value != x.value; }
template <class T>
CUR_INLINE bool missing(whole<T> x) { return holds_na(x.value); }

CUR_INLINE bool is_true(logical x) { return x.value == 1; }
CUR_INLINE bool is_false(logical x) { return x.value == 0; }

// isTRUE() and isFALSE(), for which no number will do.
CUR_INLINE logical is_logical_true(logical x) { return logical(is_true(x)); }
CUR_INLINE logical is_logical_false(logical x) { return logical(is_false(x)); }
template <class T>
CUR_INLINE logical is_logical_true(whole<T>) { return logical(false); }
template <class T>
CUR_INLINE logical is_logical_false(whole<T>) { return logical(false); }
CUR_INLINE logical is_logical_true(real) { return logical(false); }
CUR_INLINE logical is_logical_false(real) { return logical(false); }

template <class T>
CUR_INLINE logical is_na(T x) { return logical(missing(x)); }
CUR_INLINE logical is_nan(real x) { return logical(missing(x) && !holds_na(x.value)); }
CUR_INLINE logical is_finite(real x) { return logical(bounded(x.value)); }
CUR_INLINE logical is_infinite(real x) { return logical(!bounded(x.value) && !missing(x)); }

// Conversions -----------------------------------------------------------------------------------

CUR_INLINE integer as_integer(logical x) { return integer(x.value); }
CUR_INLINE integer as_integer(integer64 x) {
  const bool fits = x.value >= -2147483647 && x.value <= 2147483647;
  return fits ? integer(static_cast<int>(x.value)) : integer();
}
CUR_INLINE integer as_integer(real x) {
  return libm::fabs(x.value) < 2147483648.0f ? integer(static_cast<int>(x.value)) : integer();
}

template <class T>
CUR_INLINE integer64 as_integer64(T x) { return missing(x) ? integer64() : integer64(x.value); }

template <class T>
CUR_INLINE real as_real(T x) { return missing(x) ? real() : real(static_cast<number>(x.value)); }

template <class T>
CUR_INLINE logical as_logical(T x) { return missing(x) ? logical() : logical(x.value != 0); }

// Logic and comparison --------------------------------------------------------------------------

CUR_INLINE logical operator!(logical x) { return missing(x) ? x : logical(!x.value); }
CUR_INLINE logical operator&(logical x, logical y) {
  if (is_false(x) || is_false(y)) return logical(false);
  return missing(x) || missing(y) ? logical() : logical(true);
}
CUR_INLINE logical operator|(logical x, logical y) { return !((!x) & (!y)); }
CUR_INLINE logical exclusive_or(logical x, logical y) { return (x | y) & !(x & y); }

// Also holds its outcome as two flags, which spares a condition the trip through an integer.
struct comparison : logical {
  bool unknown, holds;
  CUR_INLINE comparison(bool unknown, bool outcome)
      : logical(unknown ? logical() : logical(outcome)),
        unknown(unknown),
        holds(outcome && !unknown) {}
};

#define CUR_COMPARISON(op)                                           \
  CUR_INLINE comparison operator op(real x, real y) {                \
    return comparison(missing(x) || missing(y), x.value op y.value); \
  }                                                                  \
  template <class T>                                                 \
  CUR_INLINE comparison operator op(whole<T> x, whole<T> y) {        \
    return comparison(missing(x) || missing(y), x.value op y.value); \
  }
CUR_COMPARISON(==) CUR_COMPARISON(!=) CUR_COMPARISON(<)
CUR_COMPARISON(<=) CUR_COMPARISON(>) CUR_COMPARISON(>=)
#undef CUR_COMPARISON

// Arithmetic ------------------------------------------------------------------------------------

CUR_INLINE real operator-(real x) { return -x.value; }
CUR_INLINE real operator+(real x, real y) { return x.value + y.value; }
CUR_INLINE real operator-(real x, real y) { return x.value - y.value; }
CUR_INLINE real operator*(real x, real y) { return rounded_product(x.value, y.value); }
CUR_INLINE real operator/(real x, real y) { return x.value / y.value; }

// A product that the compiler may fuse with the addition of a constant, as in a polynomial.
CUR_INLINE real fusible(real x, real y) { return x.value * y.value; }

template <class T>
CUR_INLINE whole<T> operator-(whole<T> x) { return missing(x) ? x : whole<T>(-x.value); }

template <class T>
CUR_INLINE whole<T> operator+(whole<T> x, whole<T> y) {
  const T sum = static_cast<T>(static_cast<unsigned long long>(x.value) + y.value);
  const bool overflow = ((x.value ^ sum) & (y.value ^ sum)) < 0;
  return missing(x) || missing(y) || overflow ? whole<T>() : whole<T>(sum);
}

template <class T>
CUR_INLINE whole<T> operator-(whole<T> x, whole<T> y) { return x + -y; }

CUR_INLINE integer operator*(integer x, integer y) {
  if (missing(x) || missing(y)) return integer();
  return as_integer(integer64(static_cast<long long>(x.value) * y.value));
}

CUR_INLINE integer64 operator*(integer64 x, integer64 y) {
  if (missing(x) || missing(y)) return integer64();
#ifdef __CUDA_ARCH__
  const long long product = static_cast<unsigned long long>(x.value) * y.value;
  const bool overflow = __mul64hi(x.value, y.value) != product >> 63;
#else
  long long product;
  const bool overflow = __builtin_mul_overflow(x.value, y.value, &product);
#endif
  return overflow ? integer64() : integer64(product);
}

// x %% y takes the sign of y, and x %/% y rounds down.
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

CUR_INLINE bool opposite_signs(number x, number y) { return (x < 0 && y > 0) || (x > 0 && y < 0); }

// Up to this size, a quotient is within one of the true one.
CUR_INLINE bool countable(number q) {
  return libm::fabs(q) <= (sizeof(number) == 8 ? 4503599627370496.0f : 8388608.0f);
}

// x - q * y with a single rounding, which keeps the sign of the exact remainder.
CUR_INLINE number left_over(number x, number q, number y) {
  return q == 0 ? x : libm::fma(-q, y, x);
}

CUR_FUNCTION real floor_divide(real x, real y) {
  const number q = libm::floor(x.value / y.value);
  if (!countable(q)) return q;
  return q - opposite_signs(left_over(x.value, q, y.value), y.value);
}

CUR_FUNCTION real modulo(real x, real y) {
  if (missing(x) || missing(y)) return x + y;
  const number q = libm::trunc(x.value / y.value);
  number rest = countable(q) ? left_over(x.value, q, y.value) : libm::fmod(x.value, y.value);
  if (opposite_signs(rest, y.value)) rest += y.value;
  return rest == 0 || (rest == y.value && bounded(rest)) ? 0 : rest;
}

// Extremes --------------------------------------------------------------------------------------

// `y_wins` decides between two numbers; otherwise NA beats NaN, which beats a number.
template <class T>
CUR_INLINE T choose(T x, T y, bool y_wins, logical na_rm) {
  if (!missing(x) && !missing(y)) return y_wins ? y : x;
  if (is_true(na_rm)) return missing(x) ? y : x;
  return holds_na(x.value) || !missing(y) ? x : y;
}

template <class T>
CUR_INLINE T pmin(T x, T y, logical na_rm = logical(false)) {
  return choose(x, y, y.value < x.value, na_rm);
}

template <class T>
CUR_INLINE T pmax(T x, T y, logical na_rm = logical(false)) {
  return choose(x, y, y.value > x.value, na_rm);
}

}  // namespace r
}  // namespace cur

#endif
