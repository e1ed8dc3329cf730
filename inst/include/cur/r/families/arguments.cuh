// What R's distribution functions all do with their flags and with missing arguments.
#ifndef CUR_R_FAMILIES_ARGUMENTS_CUH
#define CUR_R_FAMILIES_ARGUMENTS_CUH

#include "../types.cuh"

namespace cur {
namespace r {

// R's C code reads a flag as an int, so NA counts as TRUE.
CUR_INLINE bool is_set(logical flag) { return !is_false(flag); }

CUR_INLINE bool any_missing() { return false; }
template <class Real, class... Rest>
CUR_INLINE bool any_missing(Real x, Rest... rest) { return missing(x) || any_missing(rest...); }

CUR_INLINE bool any_holds_na() { return false; }
template <class Real, class... Rest>
CUR_INLINE bool any_holds_na(Real x, Rest... rest) {
  return holds_na(x.value) || any_holds_na(rest...);
}

// NA if any argument is, and otherwise NaN.
template <class Real, class... Rest>
CUR_INLINE Real first_na(Real x, Rest... rest) {
  return any_holds_na(x, rest...) ? Real() : not_a_number();
}

template <class T>
CUR_INLINE bool is_probability(T p, logical log_p) {
  return is_set(log_p) ? p <= 0 : p >= 0 && p <= 1;
}

}  // namespace r
}  // namespace cur

#endif
