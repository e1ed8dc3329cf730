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

#define KERNEL(distribution, T)                                                        \
  extern "C" __global__ void distribution##_##T(Draw<T> p) {                           \
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x; \
    if (i < p.n) p.out[i] = distribution(cur::rng(p.seed, i), T(p.first), T(p.second)); \
  }

KERNEL(uniform, float)
KERNEL(uniform, double)
KERNEL(normal, float)
KERNEL(normal, double)
