// Folding a buffer into one summary a block. Blocks have 256 threads.
// The plans are in src/rust/ops/reduce/fold.rs.
#include <cur/summary.cuh>

using namespace cur;

template <class T>
struct Fold { long long n; const T* items; summary* out; };

// Each thread issues `Loads` wide loads before it uses any, which keeps the memory busy. Doubles are
// added in the order of `reduce` in <cur/r/fused.cuh>, so a sum is the same whether they were stored or not.
template <class M, int Loads, class T>
CUR_INLINE void fold(const Fold<T>& p) {
  constexpr int width = sizeof(T) < 8 && Loads > 1 ? 16 / sizeof(T) : 1;
  struct alignas(width > 1 ? 16 : alignof(T)) group { T item[width]; };
  constexpr int count = Loads * width;
  constexpr long long tile = 256 * count;
  const long long tiles = p.n / tile;
  summary mine = M::empty();
#pragma unroll 1
  for (long long t = blockIdx.x; t < tiles; t += gridDim.x) {
    const group* from = reinterpret_cast<const group*>(p.items) + t * 256 * Loads + threadIdx.x;
    group loaded[Loads];
#pragma unroll
    for (int k = 0; k < Loads; k++) loaded[k] = from[k * 256];
    // One branch for all of them lets their additions overlap.
    summary next = mine;
    bool ordinary = true;
#pragma unroll
    for (int k = 0; k < count; k++) {
      ordinary &= take_quickly(M(), next, loaded[k / width].item[k % width]);
    }
    if (ordinary && in_range(M(), next, p.items)) {
      mine = next;
    } else {
#pragma unroll 1
      for (int k = 0; k < count; k++) accumulate<M>(mine, from[k / width * 256].item[k % width]);
    }
  }
  if (blockIdx.x == tiles % gridDim.x) {
#pragma unroll 1
    for (long long i = tiles * tile + threadIdx.x; i < p.n; i += 256) accumulate<M>(mine, p.items[i]);
  }
  write_summary<M>(mine, p.out);
}

#define KERNEL(method, name, T, loads)                                                \
  extern "C" __global__ void __launch_bounds__(256, 4) method##_##name(Fold<T> p) {   \
    fold<method, loads>(p);                                                           \
  }

// Narrower and whole numbers take more work a byte, so fewer are loaded at a time.
template <class T>
__device__ constexpr int loads() { return sizeof(T) < 8 ? 2 : T(0.5) != 0 ? 8 : 4; }

#define KERNELS(name, T)                \
  KERNEL(summing, name, T, loads<T>())  \
  KERNEL(counting, name, T, loads<T>()) \
  KERNEL(ranging, name, T, loads<T>())  \
  KERNEL(multiplying, name, T, 1)

CUR_NUMBER_TYPES(KERNELS)
KERNEL(ranging64, int64, long long, 4)
