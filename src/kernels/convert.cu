// Converting to float or double, one thread an element. The plan is in src/rust/ops/convert.rs.
#include <cur/exact.cuh>

template <class From, class To>
struct Convert { long long n; const From* values; To* out; };

#define KERNEL(name, From, To)                                                         \
  extern "C" __global__ void convert_##name##_to_##To(Convert<From, To> p) {           \
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x; \
    if (i < p.n) p.out[i] = cur::narrow<To>(cur::widen(p.values[i]));                  \
  }
#define KERNELS(name, From) KERNEL(name, From, float) KERNEL(name, From, double)

CUR_ELEMENT_TYPES(KERNELS)
