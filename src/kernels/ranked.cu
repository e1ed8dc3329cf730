// The passes of a radix selection, which src/rust/ops/order/ranked.rs explains. A candidate is a
// value whose key starts with one of a few prefixes.
#include "block.cuh"
#include "keys.cuh"

constexpr int MOST_PREFIXES = 32, MOST_BINS = 4096;

// Keys are moved to the top of 64 bits. Each of the `prefixes`, which rise, is `known` bits long.
template <class T>
struct Pass {
  long long n;
  const T* values;
  const unsigned long long* prefixes;
  long long prefix_count, known, digit_bits;
  unsigned* counts;
  T* out;
};

// Calls `visit(x, which prefix, the rest of its key)` for each candidate.
template <class T, class Visit>
CUR_INLINE void for_each_candidate(const Pass<T>& p, Visit visit) {
  __shared__ unsigned long long prefixes[MOST_PREFIXES];
  const unsigned count = p.prefix_count, known = p.known;
  if (threadIdx.x < MOST_PREFIXES) prefixes[threadIdx.x] = threadIdx.x < count ? p.prefixes[threadIdx.x] : ~0ULL;
  __syncthreads();
  const unsigned long long kept = ~(~0ULL >> known);
  const unsigned first_step = count > 1 ? 1 << (31 - __clz(count - 1)) : 0;
  for_each_value(p.values, p.n, [&](T x) {
    const unsigned long long key = static_cast<unsigned long long>(key_of(x)) << (64 - 8 * sizeof(T));
    unsigned which = 0;
#pragma unroll 1
    for (unsigned step = first_step; step > 0; step /= 2) which += prefixes[which + step] <= (key & kept) ? step : 0;
    if (prefixes[which] == (key & kept)) visit(x, which, key << known);
  });
}

// Counts the candidates of each prefix by their next digit.
template <class T>
CUR_INLINE void count_digits(const Pass<T>& p) {
  const unsigned bits = p.digit_bits;
  const Histogram<MOST_BINS> digits(p.counts, p.prefix_count << bits);
  for_each_candidate(p, [&](T, unsigned which, unsigned long long rest) { digits.count(which << bits | rest >> (64 - bits)); });
  digits.finish();
}

// Copies the candidates to `out`, in any order.
template <class T>
CUR_INLINE void collect(const Pass<T>& p) {
  for_each_candidate(p, [&](T x, unsigned, unsigned long long) { p.out[atomicAdd(p.counts, 1)] = x; });
}

#define KERNELS(T)                                                             \
  extern "C" __global__ void count_digits_##T(Pass<T> p) { count_digits(p); }  \
  extern "C" __global__ void collect_##T(Pass<T> p) { collect(p); }
KEY_TYPES(KERNELS)
