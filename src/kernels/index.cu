// Reading and writing chosen elements, one thread each. The plans are in src/rust/ops/index.rs.
#include <cur/exact.cuh>

// out <- table[positions], counted from 1.
template <class T>
struct Gather { long long n; const long long* positions; const T* table; T* out; };

// target[positions] <- values. Null `positions` are 1 to n, and a `step` of 0 repeats one value.
template <class T>
struct Scatter { long long n; const long long* positions; T* target; const T* values; long long step; };

#define KERNELS(name, T)                                                                  \
  extern "C" __global__ void gather_##name(Gather<T> p) {                                 \
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;    \
    if (i < p.n) p.out[i] = p.table[p.positions[i] - 1];                                  \
  }                                                                                       \
  extern "C" __global__ void scatter_##name(Scatter<T> p) {                               \
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;    \
    if (i < p.n) p.target[p.positions ? p.positions[i] - 1 : i] = p.values[i * p.step];   \
  }

CUR_ELEMENT_TYPES(KERNELS)
KERNELS(complex, double2)
