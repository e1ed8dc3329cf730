// cuda_runif() and cuda_rnorm(). The plan is in src/rust/ops/random.rs.
// Element i comes from the first draw of stream i, by the arithmetic of <cur/r/generators.cuh>.
#include <cur/between.cuh>
#include <cur/random.cuh>

// `first` and `second` are the distribution's parameters, in R's order.
template <class T>
struct Draw { long long n; unsigned long long seed; double first, second; T* out; };

// A draw is made in two steps. The second has the square root and the bounds, which branch.
template <class T>
struct uniform {
  T u;
  CUR_INLINE void begin(cur::rng generator) { u = generator.uniform<T>(); }
  CUR_INLINE T finish(T low, T high) const {
    const T width = high - low;
    const T draw = isinf(width) ? cur::rounded_product(low, 1 - u) + cur::rounded_product(high, u)
                                : low + cur::rounded_product(width, u);
    return cur::strictly_between(draw, low, high);
  }
};

template <class T>
struct normal {
  cur::polar_point<T> point;
  CUR_INLINE void begin(cur::rng generator) { point = generator.polar<T>(); }
  CUR_INLINE T finish(T mean, T sd) const { return mean + cur::rounded_product(sd, point.x()); }
};

// A thread begins all its draws before it finishes any. With fewer branches between them, they
// share the loading of the keys and of the polynomials' coefficients.
constexpr int per_thread = 8, threads = 256;

template <class Distribution, class T>
CUR_INLINE void draw(Draw<T> p) {
  const long long start = blockIdx.x * static_cast<long long>(threads * per_thread);
  Distribution draws[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; k++) {
    // As `start` is a multiple of the tile, this is a sum, whose upper half all threads share.
    draws[k].begin(cur::rng(p.seed, start | (k * threads + threadIdx.x)));
  }
  const int count = min(p.n - start, static_cast<long long>(threads * per_thread));
#pragma unroll
  for (int k = 0; k < per_thread; k++) {
    const T value = draws[k].finish(p.first, p.second);
    if (k * threads + threadIdx.x < count) p.out[start + k * threads + threadIdx.x] = value;
  }
}

#define KERNEL(distribution, T) \
  extern "C" __global__ void distribution##_##T(Draw<T> p) { draw<distribution<T>>(p); }

KERNEL(uniform, float)
KERNEL(uniform, double)
KERNEL(normal, float)
KERNEL(normal, double)
