// Reading and writing chosen elements, one thread each. The plans are in src/rust/ops/index.rs.
#include "block.cuh"

// out <- table[positions], counted from 1. A position that is missing or outside gives NA. One that
// is below 1 also sets `saw_low`, unless that is null.
template <class T, class Position>
struct Gather { long long n; const Position* positions; const T* table; long long size; int* saw_low; T* out; };

template <class T>
CUR_INLINE T absent() { return cur::na_value<T>(); }
template <>
CUR_INLINE unsigned char absent() { return 0; }
template <>
CUR_INLINE double2 absent() { return {cur::na_value<double>(), 0}; }

template <class T, class Position>
CUR_INLINE void gather(const Gather<T, Position>& p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  const Position position = p.positions[i];
  if (p.saw_low && position < 1 && !cur::holds_na(position)) *p.saw_low = 1;
  p.out[i] = position >= 1 && position < p.size + 1 ? p.table[static_cast<long long>(position) - 1] : absent<T>();
}

// target[positions] <- values. Null `positions` are 1 to n, and a `step` of 0 repeats one value.
template <class T>
struct Scatter { long long n; const long long* positions; T* target; const T* values; long long step; };

#define KERNELS(name, T)                                                                   \
  extern "C" __global__ void gather_##name##_by_int(Gather<T, int> p) { gather(p); }       \
  extern "C" __global__ void gather_##name##_by_double(Gather<T, double> p) { gather(p); } \
  extern "C" __global__ void scatter_##name(Scatter<T> p) {                                \
    const long long i = thread_index();                                                    \
    if (i < p.n) p.target[p.positions ? p.positions[i] - 1 : i] = p.values[i * p.step];    \
  }

CUR_ELEMENT_TYPES(KERNELS)
KERNELS(complex, double2)
