// Sorting a local vector, its median, and finding equal values in it.
#ifndef CUR_R_ORDER_CUH
#define CUR_R_ORDER_CUH

#include "vectors.cuh"

namespace cur {
namespace r {

template <class Number>
CUR_INLINE void exchange(Number& x, Number& y) {
  const Number kept = x;
  x = y;
  y = kept;
}

// Puts `x` in the hole at `root` of a heap of `count` numbers, whose greatest comes first.
template <class Number>
CUR_INLINE void sift_down(Number* heap, int root, int count, Number x) {
  for (int child = 2 * root + 1; child < count; child = 2 * root + 1) {
    child += child + 1 < count && heap[child] < heap[child + 1];
    if (!(x < heap[child])) break;
    heap[root] = heap[child];
    root = child;
  }
  heap[root] = x;
}

// Heapsort, stopped once the numbers from position `first` on are in place. No order of the input
// makes it slow, and it needs no more memory.
template <class Number>
CUR_FUNCTION void sort_from(Number* items, int count, int first) {
  for (int root = count / 2 - 1; root >= 0; root--) sift_down(items, root, count, items[root]);
  for (int last = count - 1; last >= first && last > 0; last--) {
    const Number displaced = items[last];
    items[last] = items[0];
    sift_down(items, 0, last, displaced);
  }
}

// Moves the values that are not missing to the front, and counts them. A Vector is a `local` or a
// `partly_filled`.
template <class Vector>
CUR_INLINE int gather_present(Vector& x) {
  int count = 0;
  for (int i = 0; i < x.size().value; i++) {
    if (!missing(x.at(integer(i)))) x.items[count++] = x.items[i];
  }
  return count;
}

// R would drop a missing value, and so change the length.
template <class Vector>
CUR_INLINE void sort_items(site here, Vector& x, bool decreasing) {
  const int size = x.size().value, count = gather_present(x);
  here.stop_if(count < size);
  sort_from(x.items, count, 0);
  for (int i = 0; decreasing && i < size / 2; i++) exchange(x.items[i], x.items[size - 1 - i]);
}

// It reorders `x`.
template <class Vector>
CUR_INLINE real64 median_item(Vector& x, bool na_rm) {
  const int count = gather_present(x);
  if (count == 0 || (count < x.size().value && !na_rm)) return real64();
  sort_from(x.items, count, (count - 1) / 2);
  const double low = x.items[(count - 1) / 2], high = x.items[count / 2];
  return bounded(low + high) ? (low + high) / 2 : low / 2 + high / 2;
}

// Equal for values that duplicated() takes as equal: NA matches NA, and NaN matches NaN.
template <class T>
CUR_INLINE unsigned long long identity_of(T x) {
  const double value = as_real64(x).value;
  if (value != value) return holds_na(value) ? 1ULL << 63 : ~0ULL;
  return value == 0 ? 0 : bit_cast<unsigned long long>(value);
}

// Says whether each value of a local vector, taken in order, is among those before it. A short
// vector is searched, and a longer one gets a hash table of positions.
template <int N>
class earlier_items {
 public:
  CUR_INLINE earlier_items() {
    for (int slot = 0; slot < slots; slot++) positions_[slot] = -1;
  }

  template <class T>
  CUR_INLINE bool repeats(const local<T, N>& x, int i) {
    if (is_short) {
      bool found = false;
      for (int j = 0; j < i; j++) found |= same(x.at(integer(j)), x.at(integer(i)));
      return found;
    }
    const unsigned long long key = identity_of(x.at(integer(i)));
    unsigned slot = static_cast<unsigned>((key ^ key >> 32) * 0x9E3779B97F4A7C15ULL >> 32) % slots;
    for (; positions_[slot] >= 0; slot = (slot + 1) % slots) {
      if (same(x.at(integer(positions_[slot])), x.at(integer(i)))) return true;
    }
    positions_[slot] = static_cast<short>(i);
    return false;
  }

 private:
  static_assert(N <= 32768, "a position must fit a short");
  static constexpr bool is_short = N <= 32;
  static constexpr int slots = is_short ? 1 : 2 * N + 1;

  template <class T>
  static CUR_INLINE bool same(T x, T y) { return x.value == y.value; }
  template <class Number>
  static CUR_INLINE bool same(floating<Number> x, floating<Number> y) {
    return identity_of(x) == identity_of(y);
  }

  short positions_[slots];
};

template <class T, int N>
CUR_INLINE integer first_duplicate(const local<T, N>& x, integer size) {
  earlier_items<N> earlier;
  for (int i = 0; i < size.value; i++) {
    if (earlier.repeats(x, i)) return integer(i + 1);
  }
  return integer(0);
}

}  // namespace r
}  // namespace cur

#endif
