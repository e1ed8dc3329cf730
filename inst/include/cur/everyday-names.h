// Standard names that programs often take for their own, and that `using namespace std` would then
// make ambiguous. A source gets each only if it writes it with `std::`: see R/compile-unit.R.
#pragma once
#if CUR_NAMES_rank || CUR_NAMES_extent
#include <type_traits>
#endif
#if CUR_NAMES_clamp
#include <cur/clamp.h>
#endif

namespace std {

#define CUR_MEMBER(name, Result, of_array)                                                         \
  template <class All> __device__ constexpr auto name(All& all) -> decltype(all.name()) {          \
    return all.name();                                                                             \
  }                                                                                                \
  template <class Type, size_t Size> __device__ constexpr Result name(Type (&all)[Size]) {         \
    return of_array;                                                                               \
  }
#if CUR_NAMES_begin || CUR_NAMES_end
CUR_MEMBER(begin, Type*, all) CUR_MEMBER(end, Type*, all + Size)
#endif
#if CUR_NAMES_data
CUR_MEMBER(data, Type*, all)
#endif
#if CUR_NAMES_size
CUR_MEMBER(size, size_t, Size)
#endif
#undef CUR_MEMBER

#if CUR_NAMES_distance
template <class Type> __device__ constexpr ptrdiff_t distance(Type* from, Type* to) { return to - from; }
#endif
#if CUR_NAMES_next
template <class Type> __device__ constexpr Type* next(Type* at, ptrdiff_t by = 1) { return at + by; }
#endif
#if CUR_NAMES_prev
template <class Type> __device__ constexpr Type* prev(Type* at, ptrdiff_t by = 1) { return at - by; }
#endif

#if CUR_NAMES_byte
enum class byte : unsigned char {};
template <class Integer> __device__ constexpr Integer to_integer(byte x) { return Integer(x); }
__device__ constexpr byte operator~(byte x) { return byte(~unsigned(x) & 255); }
#define CUR_BITS(sign, Other)                                   \
  __device__ constexpr byte operator sign(byte x, Other y) {    \
    return byte((unsigned(x) sign unsigned(y)) & 255);          \
  }                                                             \
  __device__ constexpr byte& operator sign##=(byte& x, Other y) { return x = x sign y; }
CUR_BITS(|, byte) CUR_BITS(&, byte) CUR_BITS(^, byte) CUR_BITS(<<, int) CUR_BITS(>>, int)
#undef CUR_BITS
#endif

#if CUR_NAMES_rank
template <class Type> struct rank : integral_constant<size_t, 0> {};
template <class Type> struct rank<Type[]> : rank<Type[1]> {};
template <class Type, size_t Size> struct rank<Type[Size]> : integral_constant<size_t, 1 + rank<Type>::value> {};
template <class Type> constexpr size_t rank_v = rank<Type>::value;
#endif

#if CUR_NAMES_extent
template <class Type, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class Type, unsigned Axis> struct extent<Type[], Axis> : extent<Type, Axis - 1> {};
template <class Type, size_t Size, unsigned Axis> struct extent<Type[Size], Axis>
    : integral_constant<size_t, Axis == 0 ? Size : extent<Type, Axis - 1>::value> {};
template <class Type, unsigned Axis = 0> constexpr size_t extent_v = extent<Type, Axis>::value;
#endif

}  // namespace std
