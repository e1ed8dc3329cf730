// Reductions, shared by the built-in kernels and those that cuda_function() generates.
// Each block leaves one summary, and a second kernel merges those. The order of every addition
// depends on the length alone, so a result has the same bits on every run.
#ifndef CUR_SUMMARY_CUH
#define CUR_SUMMARY_CUH

#include "exact.cuh"

namespace cur {

// Mirrored by `Summary` in src/rust/backend/reduce.rs. Each method gives `a` and `b` its meaning.
struct alignas(16) summary {
  double a, b;
  long long skipped;  // how many values were NA or NaN
  long long saw_na;   // whether any of those was NA
};

// The sum is a + b, where b gathers what each addition to a rounded away (Knuth's two-sum).
struct summing {
  static CUR_INLINE summary empty() { return {0, 0, 0, 0}; }
  static CUR_INLINE void add(summary& s, double x) {
    const double sum = s.a + x, taken = sum - s.a;
    s.b += (s.a - (sum - taken)) + (x - taken);
    s.a = sum;
  }
  static CUR_INLINE void add(summary& s, int x) { add(s, static_cast<double>(x)); }
  static CUR_INLINE void add(summary& s, long long x) {
    add(s, static_cast<double>(x & ~0xFFFFFFFFLL));
    add(s, static_cast<double>(x & 0xFFFFFFFFLL));
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    add(s, other.a);
    s.b += other.b;
  }
};

// The least value is a, and the greatest b.
struct ranging {
  static CUR_INLINE summary empty() { return {infinity(), -infinity(), 0, 0}; }
  static CUR_INLINE void add(summary& s, double x) { merge(s, {x, x, 0, 0}); }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    if (other.a < s.a) s.a = other.a;
    if (other.b > s.b) s.b = other.b;
  }
};

// The product is a * 2^b, so that it overflows only if the final result does.
struct multiplying {
  static CUR_INLINE summary empty() { return {1, 0, 0, 0}; }
  static CUR_INLINE void add(summary& s, double x) {
    int first = 0, second = 0;
    const double fraction = CUR_LIBM(frexp)(x, &first);
    s.a = CUR_LIBM(frexp)(s.a * fraction, &second);
    s.b += first + second;
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    add(s, other.a);
    s.b += other.b;
  }
};

template <class Method, class T>
CUR_INLINE void accumulate(summary& s, T x) {
  if (x != x || holds_na(x)) {
    s.skipped++;
    s.saw_na |= holds_na(x);
  } else {
    Method::add(s, x);
  }
}

template <class Method>
CUR_INLINE void combine(summary& s, const summary& other) {
  Method::merge(s, other);
  s.skipped += other.skipped;
  s.saw_na |= other.saw_na;
}

#ifdef __CUDA_ARCH__
// Outside the template below, so that a kernel with several methods has one such array.
CUR_INLINE summary* shared_summaries() {
  __shared__ summary shared[256];
  return shared;
}
#endif

// Merges the summaries of a block's threads into out[blockIdx.x]. A block has 256 threads on a GPU
// and one on the CPU device.
template <class Method>
CUR_INLINE void write_summary(summary mine, summary* out) {
#ifdef __CUDA_ARCH__
  summary* shared = shared_summaries();
  shared[threadIdx.x] = mine;
#pragma unroll 1
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      combine<Method>(mine, shared[threadIdx.x + half]);
      shared[threadIdx.x] = mine;
    }
  }
#endif
  if (threadIdx.x == 0) out[blockIdx.x] = mine;
}

}  // namespace cur

#endif
