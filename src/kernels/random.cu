// cuda_runif() and cuda_rnorm(). The CPU device's twin is src/rust/backend/random.rs.
// Element i is shift + scale * the first draw of stream i, as it is in a cuda_function().
#include <cur/random.cuh>

struct Draw {
  long long n, is_float, is_normal;
  unsigned long long seed;
  double shift, scale;
  void* out;
};

template <class T>
CUR_INLINE void fill(const Draw& p, long long i) {
  cur::rng rng(p.seed, i);
  const T standard = p.is_normal ? rng.normal<T>() : rng.uniform<T>();
  static_cast<T*>(p.out)[i] = T(p.shift) + cur::rounded_product(T(p.scale), standard);
}

extern "C" __global__ void draw(Draw p) {
  const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
  if (i < p.n) p.is_float ? fill<float>(p, i) : fill<double>(p, i);
}
