// Binary search, for the kernels that look into sorted values.
#include <cur/exact.cuh>

// How many of the first `n` values pass a test which, once failed, all later ones fail.
template <class T, class Test>
CUR_INLINE unsigned count_passing(const T* values, unsigned n, Test passes) {
  unsigned low = 0;
  while (n > 0) {
    const unsigned half = n / 2;
    const bool is_after = passes(values[low + half]);
    if (is_after) low += half + 1;
    n = is_after ? n - half - 1 : half;
  }
  return low;
}
