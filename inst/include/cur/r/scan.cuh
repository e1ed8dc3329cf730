// cumsum(), cumprod(), cummin() and cummax(). The kernel runs twice: with a null output each block
// totals its stretch of the input; then it starts from the totals before it and writes its results.
#ifndef CUR_R_SCAN_CUH
#define CUR_R_SCAN_CUH

#include "../summary.cuh"

namespace cur {
namespace r {

// A run of elements. Here `saw_na` describes its first missing value, which all that follow take.
struct run : summary {
  double lowest, highest;  // of its running sums, for integer overflow
};
static_assert(sizeof(run) == 48, "src/rust/ops/scan.rs makes room for these");

struct cumsum : summing { using base = summing; };
struct cumprod : multiplying { using base = multiplying; };
struct cummin : ranging {
  using base = ranging;
  static CUR_INLINE double value(const run& s) { return s.a; }
};
struct cummax : ranging {
  using base = ranging;
  static CUR_INLINE double value(const run& s) { return s.b; }
};

template <class Method, bool CanOverflow>
struct scanner {
  static constexpr int per_thread = 8;

  static CUR_INLINE run empty() {
    run s;
    static_cast<summary&>(s) = Method::empty();
    s.lowest = s.highest = 0;
    return s;
  }

  template <class T>
  static CUR_INLINE void extend(run& s, T x) {
    if (s.skipped) return;
    accumulate<Method>(s, x);
    if (CanOverflow) reach(s, s.a, s.a);
  }

  // Extends `s` by `count` values, calling `each(k, run)` after each. Usually one branch serves them
  // all. Otherwise they are taken again, and `each` is called again.
  template <class T, class Each>
  static CUR_INLINE void extend_all(run& s, const T* x, long long count, Each each) {
    if (count >= per_thread && !s.skipped) {
      T values[per_thread];
#pragma unroll
      for (int k = 0; k < per_thread; k++) values[k] = x[k];
      run next = s;
      bool is_usual = true;
#pragma unroll
      for (int k = 0; k < per_thread; k++) {
        is_usual &= take_quickly(typename Method::base(), next, values[k]);
        if (CanOverflow) reach(next, next.a, next.a);
        each(k, next);
      }
      if (is_usual && in_range(typename Method::base(), next, x)) {
        s = next;
        return;
      }
    }
#pragma unroll 1
    for (int k = 0; k < per_thread && k < count; k++) {
      extend(s, x[k]);
      each(k, s);
    }
  }

  static CUR_INLINE run join(run left, const run& right) {
    if (left.skipped) return left;
    if (CanOverflow) reach(left, left.a + right.lowest, left.a + right.highest);
    combine<Method>(left, right);
    return left;
  }

  static CUR_INLINE void reach(run& s, double low, double high) {
    if (low < s.lowest) s.lowest = low;
    if (high > s.highest) s.highest = high;
  }

  template <class Out>
  static CUR_INLINE Out result(const run& s) {
    if (s.saw_na || s.lowest < -2147483647 || s.highest > 2147483647) return na_value<Out>();
    return static_cast<Out>(s.skipped ? not_a_number() : Method::value(s));
  }

  // Returns `carry` joined to the runs of the threads before this one, then joins all to `carry`.
  static CUR_INLINE run across_block(run mine, run& carry) {
    run before = carry;
#ifdef __CUDA_ARCH__
    __shared__ run shared[256];
    shared[threadIdx.x] = mine;
    __syncthreads();
    for (unsigned step = 1; step < 256; step *= 2) {
      if (threadIdx.x >= step) mine = join(shared[threadIdx.x - step], mine);
      __syncthreads();
      shared[threadIdx.x] = mine;
      __syncthreads();
    }
    if (threadIdx.x > 0) before = join(carry, shared[threadIdx.x - 1]);
    mine = shared[255];
    __syncthreads();
#endif
    carry = join(carry, mine);
    return before;
  }

  template <class In, class Out>
  static CUR_INLINE void pass(long long n, const In* x, run* totals, Out* out) {
    const bool writing = out != nullptr;
    const long long tile = blockDim.x * per_thread;
    const long long stretch = (n + gridDim.x * tile - 1) / (gridDim.x * tile) * tile;
    const long long first = blockIdx.x * stretch, end = first + stretch < n ? first + stretch : n;
    // A total depends on the order only if a value is missing, so the threads need meet only once.
    if (!writing && !CanOverflow) {
      run mine = empty(), total = empty();
      for (long long start = first + threadIdx.x * per_thread; start < end; start += tile) {
        extend_all(mine, x + start, end - start, [](int, const run&) {});
      }
      across_block(mine, total);
      if (!total.skipped) {
        if (threadIdx.x == 0) totals[blockIdx.x] = total;
        return;
      }
    }
    run carry = empty();
    for (unsigned base = 0; writing && base < blockIdx.x; base += blockDim.x) {
      across_block(base + threadIdx.x < blockIdx.x ? totals[base + threadIdx.x] : empty(), carry);
    }
    for (long long base = first; base < end; base += tile) {
      const long long start = base + threadIdx.x * per_thread;
      run mine = empty();
      extend_all(mine, x + start, end - start, [](int, const run&) {});
      run so_far = across_block(mine, carry);
      if (!writing) continue;
      extend_all(so_far, x + start, end - start, [=](int k, const run& s) { out[start + k] = result<Out>(s); });
    }
    if (!writing && threadIdx.x == 0) totals[blockIdx.x] = carry;
  }
};

}  // namespace r
}  // namespace cur

#endif
