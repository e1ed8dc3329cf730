// The ranges that a `for` loop or a vector can run over. One that R would refuse fails the element.
#ifndef CUR_R_SEQUENCE_CUH
#define CUR_R_SEQUENCE_CUH

#include "element.cuh"

namespace cur {
namespace r {

// from, from + by, ..., none of them past `limit`.
template <class T>
struct sequence {
  T from, by;
  long long count, taken;
  double limit;
};

CUR_INLINE real64 term(const sequence<real64>& s) {
  const real64 x = s.from + s.by * static_cast<double>(s.taken);
  return (s.by.value > 0 ? x.value > s.limit : x.value < s.limit) ? real64(s.limit) : x;
}
CUR_INLINE integer term(const sequence<integer>& s) {
  return integer(static_cast<int>(s.from.value + s.by.value * s.taken));
}

template <class T>
CUR_INLINE T term(sequence<T> s, integer position) {
  s.taken = position.value;
  return s.taken >= 0 && s.taken < s.count ? term(s) : T();
}

template <class T>
CUR_INLINE double bound(T x) { return missing(x) ? not_a_number() : static_cast<double>(x.value); }

template <class T>
CUR_INLINE sequence<T> checked_sequence(element& e, T from, T by, double count,
                                        double limit = not_a_number()) {
  const bool is_integer = static_cast<decltype(from.value)>(0.5) == 0;
  const double last = bound(from) + bound(by) * (count - 1);
  e.fail_if(!(count >= 0 && count < 4.5e15) || (is_integer && libm::fabs(last) > 2147483647));
  return {from, by, e.ok() ? static_cast<long long>(count) : 0, 0, limit};
}

// from:to, which counts down if it must. Here and in seq(), the allowance for rounding is R's.
template <class From, class To>
CUR_INLINE sequence<From> colon(element& e, From from, To to) {
  const double distance = bound(to) - bound(from);
  const From by = From(static_cast<decltype(from.value)>(distance < 0 ? -1 : 1));
  return checked_sequence(e, from, by, libm::floor(libm::fabs(distance) + 1.1920929e-7) + 1);
}

template <class T, class To>
CUR_INLINE sequence<T> seq(element& e, T from, To to, T by) {
  const double distance = bound(to) - bound(from);
  const double steps = distance == 0 ? 0 : distance / bound(by);
  const double count = steps < 0 ? -1 : libm::floor(steps + 1e-10) + 1;
  return checked_sequence(e, from, by, count, bound(to));
}

template <class T>
CUR_INLINE sequence<integer> seq_len(element& e, T length) {
  return checked_sequence(e, integer(1), integer(1), libm::floor(bound(length)));
}

}  // namespace r
}  // namespace cur

#endif
