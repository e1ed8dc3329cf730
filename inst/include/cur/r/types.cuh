// R's scalar types and operators, for the code that cuda_function() generates.
// The translator converts both operands to one type, so no operator here mixes types. Most
// functions are templates, which cost a kernel that does not use them almost no time to compile.
// CUR_REAL, float or double, is the precision of the whole kernel.
#ifndef CUR_R_TYPES_CUH
#define CUR_R_TYPES_CUH

#include "../exact.cuh"

namespace cur {
namespace r {

// Each type starts out as NA.
struct logical {
  int value;  // 0, 1 or NA
  CUR_INLINE logical() : value(na_value<int>()) {}
  CUR_INLINE explicit logical(int x) : value(x) {}
};

// Also holds its outcome as two flags, which spares a condition the trip through an integer.
struct comparison : logical {
  bool unknown, holds;
  CUR_INLINE comparison(bool unknown, bool outcome)
      : logical(unknown ? logical() : logical(outcome)),
        unknown(unknown),
        holds(outcome && !unknown) {}
};

#define CUR_EACH_COMPARISON                               \
  CUR_COMPARISON(==) CUR_COMPARISON(!=) CUR_COMPARISON(<) \
  CUR_COMPARISON(<=) CUR_COMPARISON(>) CUR_COMPARISON(>=)

template <class T>
struct whole {
  T value;
  CUR_INLINE whole() : value(na_value<T>()) {}
  CUR_INLINE explicit whole(T x) : value(x) {}
};
using integer = whole<int>;
using integer64 = whole<long long>;

// Its arithmetic is in friends, so that a plain double can be either operand.
template <class T>
struct floating {
  using number = T;
  T value;
  CUR_INLINE floating() : value(na_value<T>()) {}
  CUR_INLINE floating(double x) : value(static_cast<T>(x)) {}
  CUR_INLINE floating(float x) : value(x) {}

  // Of an NA and a NaN, a processor passes on one by its place, and a compiler may swap the places.
  // With CUR_FIRST_NAN_WINS, an operator never meets both.
  CUR_INLINE T beside(floating y) const {
#ifdef CUR_FIRST_NAN_WINS
    if (sizeof(T) == 8) return value != value ? value : y.value;
#endif
    return y.value;
  }

  friend CUR_INLINE floating operator-(floating x) { return -x.value; }
  friend CUR_INLINE floating operator+(floating x, floating y) { return x.value + x.beside(y); }
  friend CUR_INLINE floating operator-(floating x, floating y) { return x.value - x.beside(y); }
  friend CUR_INLINE floating operator/(floating x, floating y) { return x.value / y.value; }
  friend CUR_INLINE floating operator*(floating x, floating y) {
    return rounded_product(x.value, x.beside(y));
  }

#define CUR_COMPARISON(op)                                                           \
  friend CUR_INLINE comparison operator op(floating x, floating y) {                 \
    return comparison(x.value != x.value || y.value != y.value, x.value op y.value); \
  }
  CUR_EACH_COMPARISON
#undef CUR_COMPARISON
};
using real = floating<CUR_REAL>;
using real64 = floating<double>;  // what decides the number of steps in a loop of a float kernel

// Missing values --------------------------------------------------------------------------------

CUR_INLINE bool missing(logical x) { return holds_na(x.value); }
template <class T>
CUR_INLINE bool missing(floating<T> x) { return x.value != x.value; }
template <class T>
CUR_INLINE bool missing(whole<T> x) { return holds_na(x.value); }

CUR_INLINE bool is_true(logical x) { return x.value == 1; }
CUR_INLINE bool is_false(logical x) { return x.value == 0; }

// isTRUE() and isFALSE(), for which no number will do.
CUR_INLINE logical is_logical_true(logical x) { return logical(is_true(x)); }
CUR_INLINE logical is_logical_false(logical x) { return logical(is_false(x)); }
template <template <class> class Number, class T>
CUR_INLINE logical is_logical_true(Number<T>) { return logical(false); }
template <template <class> class Number, class T>
CUR_INLINE logical is_logical_false(Number<T>) { return logical(false); }

template <class T>
CUR_INLINE logical is_na(T x) { return logical(missing(x)); }
template <class Real>
CUR_INLINE logical is_nan(Real x) { return logical(missing(x) && !holds_na(x.value)); }
template <class Real>
CUR_INLINE logical is_finite(Real x) { return logical(bounded(x.value)); }
template <class Real>
CUR_INLINE logical is_infinite(Real x) { return logical(!bounded(x.value) && !missing(x)); }

// Conversions -----------------------------------------------------------------------------------

CUR_INLINE integer as_integer(logical x) { return integer(x.value); }
CUR_INLINE integer as_integer(integer64 x) {
  const bool fits = x.value >= -2147483647 && x.value <= 2147483647;
  return fits ? integer(static_cast<int>(x.value)) : integer();
}
template <class T>
CUR_INLINE integer as_integer(floating<T> x) {
  return libm::fabs(x.value) < 2147483648.0f ? integer(static_cast<int>(x.value)) : integer();
}

template <class T>
CUR_INLINE integer64 as_integer64(T x) { return missing(x) ? integer64() : integer64(x.value); }

template <class T>
CUR_INLINE real as_real(T x) {
  return missing(x) ? real() : real(static_cast<real::number>(x.value));
}
template <class T>
CUR_INLINE real as_real(floating<T> x) { return narrow<real::number>(widen(x.value)); }

template <class T>
CUR_INLINE real64 as_real64(T x) { return missing(x) ? real64() : static_cast<double>(x.value); }
template <class T>
CUR_INLINE real64 as_real64(floating<T> x) { return widen(x.value); }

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

#define CUR_COMPARISON(op)                                           \
  template <class T>                                                 \
  CUR_INLINE comparison operator op(whole<T> x, whole<T> y) {        \
    return comparison(missing(x) || missing(y), x.value op y.value); \
  }
CUR_EACH_COMPARISON
#undef CUR_COMPARISON

// Arithmetic ------------------------------------------------------------------------------------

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

// Extremes --------------------------------------------------------------------------------------

// `y_wins` decides between two numbers; otherwise NA beats NaN, which beats a number.
template <class T>
CUR_INLINE T choose(T x, T y, bool y_wins, logical na_rm) {
  if (!missing(x) && !missing(y)) return y_wins ? y : x;
  if (is_true(na_rm)) return missing(x) ? y : x;
  return holds_na(x.value) || !missing(y) ? x : y;
}

// Whether `na_rm` has left an extreme of integers with no values. One of reals is then infinite.
template <class T, class Flag>
CUR_INLINE bool lacks_extreme(T, Flag) { return false; }
template <class Flag>
CUR_INLINE bool lacks_extreme(integer x, Flag na_rm) { return missing(x) && is_true(as_logical(na_rm)); }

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
