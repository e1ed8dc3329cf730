// Calls such as sqrt(n) and pow(x, 2.0) for a float. nvcc takes them, but NVRTC has only the
// overloads for float and for double, and cannot choose.
#pragma once
#include <cur/real-types.h>

// The empty pack makes a program's own template of the same name the better match.
#define CUR_OF_ONE                                                             \
  template <class Type, class Real = cur_types::Promoted<Type>, class... None, \
            class = char[sizeof...(None) == 0]>                                \
  __device__
#define CUR_TO(Result, name) CUR_OF_ONE Result name(Type x, None...) { return name(Real(x)); }
#define CUR_WITH(Second, name) \
  CUR_OF_ONE Real name(Type x, Second y, None...) { return name(Real(x), y); }
#define CUR_UNARY(name) CUR_TO(Real, name)
#define CUR_BINARY(name)                                                          \
  template <class One, class Other, class Real = cur_types::Promoted<One, Other>> \
  __device__ Real name(One x, Other y) { return name(Real(x), Real(y)); }

CUR_TO(bool, isnan) CUR_TO(bool, isinf) CUR_TO(bool, isfinite) CUR_TO(bool, signbit)
CUR_WITH(int, ldexp) CUR_WITH(int, scalbn) CUR_WITH(long, scalbln) CUR_WITH(int*, frexp)
template <class One, class Other, class Third,
          class Real = cur_types::Promoted<cur_types::Promoted<One, Other>, Third>>
__device__ Real fma(One x, Other y, Third z) { return fma(Real(x), Real(y), Real(z)); }

// Under nvcc, int64_t is a long, and so meets a long or a size_t with no ambiguity.
#define CUR_ORDER(One, Other)                                                                 \
  __device__ inline auto min(One x, Other y) -> decltype(x + y) { return y < x ? y : x; }     \
  __device__ inline auto max(One x, Other y) -> decltype(x + y) { return x < y ? y : x; }
#define CUR_EITHER_WAY(One, Other) CUR_ORDER(One, Other) CUR_ORDER(Other, One)
CUR_EITHER_WAY(long, long long) CUR_EITHER_WAY(long, unsigned long long)
CUR_EITHER_WAY(unsigned long, long long) CUR_EITHER_WAY(unsigned long, unsigned long long)
#undef CUR_ORDER
#undef CUR_EITHER_WAY

// An overload that NVRTC declares cannot be replaced, so the whole function gets another name.
#ifdef CUR_OWN_POW
#define CUR_POWERS(Real)                                                   \
  __device__ inline Real cur_pow(Real x, Real y) { return pow(x, y); }     \
  __device__ inline Real cur_pow(Real x, int y) {                          \
    Real product = 1;                                                      \
    for (int left = y; left != 0; left /= 2, x *= x) product *= left % 2 ? x : 1; \
    return y < 0 ? 1 / product : product;                                  \
  }
CUR_POWERS(float) CUR_POWERS(double)
#undef CUR_POWERS
#define pow cur_pow
#endif

// The CPU device has these already.
#ifndef CUR_CPU
CUR_TO(int, ilogb) CUR_TO(long, lrint) CUR_TO(long, lround) CUR_TO(long long, llrint)
CUR_TO(long long, llround) CUR_UNARY(logb) CUR_BINARY(nextafter)
CUR_UNARY(acos) CUR_UNARY(acosh) CUR_UNARY(asin) CUR_UNARY(asinh) CUR_UNARY(atan) CUR_UNARY(atanh)
CUR_UNARY(cos) CUR_UNARY(cosh) CUR_UNARY(sin) CUR_UNARY(sinh) CUR_UNARY(tan) CUR_UNARY(tanh)
CUR_UNARY(exp) CUR_UNARY(exp2) CUR_UNARY(exp10) CUR_UNARY(expm1) CUR_UNARY(sqrt) CUR_UNARY(cbrt)
CUR_UNARY(log) CUR_UNARY(log2) CUR_UNARY(log10) CUR_UNARY(log1p) CUR_UNARY(rsqrt) CUR_UNARY(fabs)
CUR_UNARY(ceil) CUR_UNARY(floor) CUR_UNARY(trunc) CUR_UNARY(round) CUR_UNARY(rint)
CUR_UNARY(nearbyint) CUR_UNARY(erf) CUR_UNARY(erfc) CUR_UNARY(lgamma) CUR_UNARY(tgamma)
CUR_BINARY(atan2) CUR_BINARY(copysign) CUR_BINARY(fdim) CUR_BINARY(fmax) CUR_BINARY(fmin)
CUR_BINARY(fmod) CUR_BINARY(hypot) CUR_BINARY(pow) CUR_BINARY(remainder)
#endif

#undef CUR_OF_ONE
#undef CUR_TO
#undef CUR_WITH
#undef CUR_UNARY
#undef CUR_BINARY
