// The type in which C++'s maths functions compute, given their arguments' types.
#pragma once

namespace cur_types {

// The type that arithmetic of this type is done in. Other types, such as __half, have none.
template <class Type> struct Floating {};
template <> struct Floating<float> { using type = float; };
#define CUR_IN_DOUBLE(Type) template <> struct Floating<Type> { using type = double; };
CUR_IN_DOUBLE(double) CUR_IN_DOUBLE(int) CUR_IN_DOUBLE(long) CUR_IN_DOUBLE(long long)
CUR_IN_DOUBLE(unsigned) CUR_IN_DOUBLE(unsigned long) CUR_IN_DOUBLE(unsigned long long)
#undef CUR_IN_DOUBLE

template <class Type, bool = __is_class(Type)> struct Builtin { using type = Type; };
template <class Type> struct Builtin<Type, true> {};

template <class Type> using RealOf = typename Floating<decltype(+typename Builtin<Type>::type())>::type;
template <class One, class Other = One> using Promoted = decltype(RealOf<One>() + RealOf<Other>());

}  // namespace cur_types
