// Keeps a random draw off the bounds of its interval.
#ifndef CUR_BETWEEN_CUH
#define CUR_BETWEEN_CUH

#include "exact.cuh"

namespace cur {

// The least number that is greater than a finite x.
CUR_INLINE double next_above(double x) {
  return bit_cast<double>(x == 0 ? 1LL : bit_cast<long long>(x) + (x > 0 ? 1 : -1));
}
CUR_INLINE float next_above(float x) {
  return bit_cast<float>(x == 0 ? 1 : bit_cast<int>(x) + (x > 0 ? 1 : -1));
}

// A draw that has rounded onto a bound, or past it, becomes the nearest number inside. If no number
// lies strictly between the bounds, which must be finite, the draw is left as it is.
template <class T>
CUR_INLINE T strictly_between(T draw, T low, T high) {
  if (!(draw <= low || draw >= high)) return draw;
  const T least = next_above(low);
  if (!(least < high)) return draw;
  return draw <= low ? least : -next_above(-high);
}

}  // namespace cur

#endif
