// cuda_runif() and cuda_rnorm(). The plan is in src/rust/ops/random.rs.
// Element i is shift + scale * the first draw of stream i, as it is in a cuda_function().
#include <cur/random.cuh>

template <class T>
struct Draw { long long n; unsigned long long seed; double shift, scale; T* out; };

#define KERNEL(distribution, T)                                                        \
  extern "C" __global__ void distribution##_##T(Draw<T> p) {                           \
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x; \
    if (i >= p.n) return;                                                              \
    const T standard = cur::rng(p.seed, i).distribution<T>();                          \
    p.out[i] = T(p.shift) + cur::rounded_product(T(p.scale), standard);                \
  }

KERNEL(uniform, float)
KERNEL(uniform, double)
KERNEL(normal, float)
KERNEL(normal, double)
