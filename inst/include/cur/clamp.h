// Many programs have a clamp() of their own, so this is apart from the rest of <cur/extremes.h>.
#pragma once
#include <cur/extremes.h>

namespace std {

template <class Type>
__device__ constexpr const Type& clamp(const Type& value, const Type& low, const Type& high) {
  return min(max(value, low), high);
}
template <class Type, class Less>
__device__ constexpr const Type& clamp(const Type& value, const Type& low, const Type& high, Less less) {
  return min(max(value, low, less), high, less);
}

}  // namespace std
