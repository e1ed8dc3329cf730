// cuda_runif() and cuda_rnorm(). The plan is in src/rust/ops/random.rs.
// Element i comes from the first draw of stream i, by the arithmetic of <cur/r/generators.cuh>.
#include <cur/between.cuh>
#include <cur/random.cuh>

// `first` and `second` are the distribution's parameters, in R's order.
template <class T>
struct Draw { long long n; unsigned long long seed; double first, second; T* out; };

template <class T>
CUR_INLINE T uniform(cur::rng generator, T low, T high) {
  const T u = generator.uniform<T>(), width = high - low;
  const T draw = isinf(width) ? cur::rounded_product(low, 1 - u) + cur::rounded_product(high, u)
                              : low + cur::rounded_product(width, u);
  return cur::strictly_between(draw, low, high);
}

template <class T>
CUR_INLINE T normal(cur::rng generator, T mean, T sd) {
  return mean + cur::rounded_product(sd, generator.normal<T>());
}

// A thread's draws share the setting up of the keys, and their long chains of arithmetic overlap.
constexpr int per_thread = 4, threads = 256;

template <class T, class Distribution>
CUR_INLINE void draw(Draw<T> p, Distribution distribution) {
  const long long start = blockIdx.x * static_cast<long long>(threads * per_thread);
  T draws[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; k++) {
    // As `start` is a multiple of the tile, this is a sum, whose upper half all threads share.
    const long long i = start | (k * threads + threadIdx.x);
    draws[k] = distribution(cur::rng(p.seed, i), T(p.first), T(p.second));
  }
  const int count = min(p.n - start, static_cast<long long>(threads * per_thread));
#pragma unroll
  for (int k = 0; k < per_thread; k++) {
    if (k * threads + threadIdx.x < count) p.out[start + k * threads + threadIdx.x] = draws[k];
  }
}

#define KERNEL(distribution, T) \
  extern "C" __global__ void distribution##_##T(Draw<T> p) { draw(p, distribution<T>); }

KERNEL(uniform, float)
KERNEL(uniform, double)
KERNEL(normal, float)
KERNEL(normal, double)
