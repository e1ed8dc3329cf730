// The part of <algorithm> that nearly every header of the host's brings with it.
#pragma once

namespace std {

template <class Type, class Less>
__device__ constexpr const Type& min(const Type& one, const Type& other, Less less) {
  return less(other, one) ? other : one;
}
template <class Type, class Less>
__device__ constexpr const Type& max(const Type& one, const Type& other, Less less) {
  return less(one, other) ? other : one;
}
template <class Type> __device__ constexpr const Type& min(const Type& one, const Type& other) {
  return other < one ? other : one;
}
template <class Type> __device__ constexpr const Type& max(const Type& one, const Type& other) {
  return one < other ? other : one;
}

}  // namespace std
