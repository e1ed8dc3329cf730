// The functions that CUDA has are always declared. These are the C++ library's others.
#pragma once
#include <float.h>
#include <cur/math-macros.h>
#include <cur/real-types.h>

typedef float float_t;
typedef double double_t;

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN FP_ILOGB0

// The empty pack makes a program's own template of the same name the better match.
#define CUR_TEMPLATE(...)                                                               \
  template <class One, class Other = One, class Real = cur_types::Promoted<One, Other>, \
            class... None, class = char[sizeof...(None) == 0]>                          \
  __device__ __VA_ARGS__

CUR_TEMPLATE(int fpclassify(One x, None...)) {
  const Real size = fabs(Real(x)), least = sizeof(Real) == sizeof(float) ? FLT_MIN : DBL_MIN;
  if (!isfinite(size)) return isnan(size) ? FP_NAN : FP_INFINITE;
  return size == 0 ? FP_ZERO : size < least ? FP_SUBNORMAL : FP_NORMAL;
}
CUR_TEMPLATE(bool isnormal(One x, None...)) { return fpclassify(x) == FP_NORMAL; }

#define CUR_COMPARE(name, test)                          \
  CUR_TEMPLATE(bool name(One one, Other other, None...)) { \
    const Real x = one, y = other;                       \
    return test;                                         \
  }
CUR_COMPARE(isgreater, x > y) CUR_COMPARE(isgreaterequal, x >= y)
CUR_COMPARE(isless, x < y) CUR_COMPARE(islessequal, x <= y)
CUR_COMPARE(islessgreater, x < y || x > y) CUR_COMPARE(isunordered, isnan(x) || isnan(y))

#undef CUR_COMPARE
#undef CUR_TEMPLATE
