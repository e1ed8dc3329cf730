// bitwAnd() and its kin. A result with only its top bit set is NA, as it is in R.
#ifndef CUR_R_BITWISE_CUH
#define CUR_R_BITWISE_CUH

#include "types.cuh"

namespace cur {
namespace r {

CUR_INLINE integer unless_missing(integer x, integer y, unsigned bits) {
  return missing(x) || missing(y) ? integer() : integer(static_cast<int>(bits));
}

CUR_INLINE integer bitwise_and(integer x, integer y) { return unless_missing(x, y, x.value & y.value); }
CUR_INLINE integer bitwise_or(integer x, integer y) { return unless_missing(x, y, x.value | y.value); }
CUR_INLINE integer bitwise_xor(integer x, integer y) { return unless_missing(x, y, x.value ^ y.value); }
CUR_INLINE integer bitwise_not(integer x) { return unless_missing(x, x, ~x.value); }

CUR_INLINE integer shift_left(integer x, integer n) {
  return n.value < 0 || n.value > 31 ? integer() : unless_missing(x, n, unsigned(x.value) << n.value);
}
CUR_INLINE integer shift_right(integer x, integer n) {
  return n.value < 0 || n.value > 31 ? integer() : unless_missing(x, n, unsigned(x.value) >> n.value);
}

}  // namespace r
}  // namespace cur

#endif
