// Writing into a part of an array in place. The launch is in src/rust/ops/exchange.rs.
#include <cur/exact.cuh>

constexpr int MOST_AXES = 8;

// Elements are moved as whole numbers of their size. Without `positions`, which count from 1, the part
// is a block that starts at `offset`.
struct Exchange {
  long long n, is_wide;
  void* whole;
  const void* values;  // or if that is null, the `constant` for all
  long long constant;
  void* saved;  // null, or where the old elements go. It may be `values`
  const int* positions;
  long long offset, axes, counts[MOST_AXES], strides[MOST_AXES];
};

template <class T>
CUR_INLINE void move(const Exchange& p, long long i, long long position) {
  T* place = static_cast<T*>(p.whole) + position;
  const T value = p.values ? static_cast<const T*>(p.values)[i] : static_cast<T>(p.constant);
  if (p.saved) static_cast<T*>(p.saved)[i] = *place;
  *place = value;
}

extern "C" __global__ void exchange(const Exchange p) {
  const long long i = blockIdx.x * 256LL + threadIdx.x;
  if (i >= p.n) return;
  long long position = p.offset, rest = i;
#pragma unroll 1
  for (int axis = 0; axis < p.axes; axis++) {
    const long long further = axis + 1 < p.axes ? rest / p.counts[axis] : 0;
    position += (rest - further * p.counts[axis]) * p.strides[axis];
    rest = further;
  }
  if (p.positions) position = p.positions[i] - 1;
  p.is_wide ? move<long long>(p, i, position) : move<int>(p, i, position);
}
