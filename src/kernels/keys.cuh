// Numbers as unsigned keys that are in the same order. The twin is src/rust/ops/order/keys.rs.
#include <cur/exact.cuh>

#define KEY_TYPES(X) X(int) X(float) X(double)

// The bits of a `direction`.
constexpr long long DECREASING = 1, MISSING_FIRST = 2;

// A negative magnitude is subtracted, so the zeros are one key and whole numbers end in zero bytes,
// which a sort skips. NA and NaN tie, as in R's order().
template <class Key>
CUR_INLINE Key real_key(Key bits, Key infinity, long long direction) {
  constexpr Key sign = Key(1) << (8 * sizeof(Key) - 1), last = ~Key(0) << (8 * sizeof(Key) - 16);
  const Key magnitude = bits & ~sign;
  const bool is_below = (bits >= sign) != static_cast<bool>(direction & DECREASING);
  const Key key = is_below ? sign - magnitude : sign + magnitude;
  return magnitude <= infinity ? key : direction & MISSING_FIRST ? 0 : last;
}

CUR_INLINE unsigned long long key_of(double x, long long direction = 0) {
  return real_key(cur::bit_cast<unsigned long long>(x), 0x7FF0000000000000ULL, direction);
}

CUR_INLINE unsigned key_of(float x, long long direction = 0) {
  return real_key(cur::bit_cast<unsigned>(x), 0x7F800000u, direction);
}

// NA is the least integer, and subtracting one wraps it round to the end.
CUR_INLINE unsigned key_of(int x, long long direction = 0) {
  const unsigned bits = x;
  return (direction & DECREASING ? 0 - bits : bits) + 0x80000000u - !(direction & MISSING_FIRST);
}

template <class T>
CUR_INLINE bool is_missing(T x) { return x != x || cur::holds_na(x); }
