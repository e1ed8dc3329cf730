// Calls such as sqrt(n) and pow(x, 2.0) for a float. nvcc and the CPU device take them, but NVRTC
// has only the overloads for float and for double, and cannot choose.
#pragma once
#ifndef CUR_CPU

namespace cur_types {

// The type that arithmetic of this type is done in. Other types, such as __half, have none.
template <class Type> struct Floating {};
template <> struct Floating<float> { using type = float; };
#define CUR_IN_DOUBLE(Type) template <> struct Floating<Type> { using type = double; };
CUR_IN_DOUBLE(double) CUR_IN_DOUBLE(int) CUR_IN_DOUBLE(long) CUR_IN_DOUBLE(long long)
CUR_IN_DOUBLE(unsigned) CUR_IN_DOUBLE(unsigned long) CUR_IN_DOUBLE(unsigned long long)

template <class Type, bool = __is_class(Type)> struct Builtin { using type = Type; };
template <class Type> struct Builtin<Type, true> {};

template <class Type> using RealOf = typename Floating<decltype(+typename Builtin<Type>::type())>::type;
template <class One, class Other = One> using Promoted = decltype(RealOf<One>() + RealOf<Other>());

}  // namespace cur_types

// The empty pack makes a program's own template of the same name the better match.
#define CUR_UNARY(name)                                                        \
  template <class Type, class Real = cur_types::Promoted<Type>, class... None, \
            class = char[sizeof...(None) == 0]>                                \
  __device__ Real name(Type x, None...) { return name(Real(x)); }
#define CUR_BINARY(name)                                                          \
  template <class One, class Other, class Real = cur_types::Promoted<One, Other>> \
  __device__ Real name(One x, Other y) { return name(Real(x), Real(y)); }

CUR_UNARY(acos) CUR_UNARY(acosh) CUR_UNARY(asin) CUR_UNARY(asinh) CUR_UNARY(atan) CUR_UNARY(atanh)
CUR_UNARY(cos) CUR_UNARY(cosh) CUR_UNARY(sin) CUR_UNARY(sinh) CUR_UNARY(tan) CUR_UNARY(tanh)
CUR_UNARY(exp) CUR_UNARY(exp2) CUR_UNARY(exp10) CUR_UNARY(expm1) CUR_UNARY(sqrt) CUR_UNARY(cbrt)
CUR_UNARY(log) CUR_UNARY(log2) CUR_UNARY(log10) CUR_UNARY(log1p) CUR_UNARY(rsqrt) CUR_UNARY(fabs)
CUR_UNARY(ceil) CUR_UNARY(floor) CUR_UNARY(trunc) CUR_UNARY(round) CUR_UNARY(rint)
CUR_UNARY(nearbyint) CUR_UNARY(erf) CUR_UNARY(erfc) CUR_UNARY(lgamma) CUR_UNARY(tgamma)
CUR_BINARY(atan2) CUR_BINARY(copysign) CUR_BINARY(fdim) CUR_BINARY(fmax) CUR_BINARY(fmin)
CUR_BINARY(fmod) CUR_BINARY(hypot) CUR_BINARY(pow) CUR_BINARY(remainder)

#undef CUR_IN_DOUBLE
#undef CUR_UNARY
#undef CUR_BINARY
#endif
