// What the kernels of a matrix product share. Their plans are in src/rust/ops/matrix/kernels.rs.
//
// Both factors are seen as lines of `depth` elements: the rows of the left one, and the columns of
// the right one. Element (i, j) of the product is the inner product of line i of `a` and line j of
// `b`. Blocks have 256 threads, and the order of every addition depends on the launch alone.
#ifndef CUR_MATRIX_CUH
#define CUR_MATRIX_CUH

#include <cur/exact.cuh>

template <class T>
struct Factor {
  const T* values;
  long long lines;
  long long line_step, depth_step;  // how far apart neighbours lie, in each direction
  const T* weights;                 // null, or one for each place along the depth: see matrix_tiles.cu
};

template <class T>
struct Product {
  long long depth;
  Factor<T> a, b;
  // The depth is split into shares of this length. Each leaves a whole matrix of partial sums.
  long long share;
  // Whether `a` is `b`. Only the elements with i <= j are then needed.
  long long is_symmetric;
  T* out;
  long long out_a_step, out_b_step;
};

// The part of a product that falls to this block: `A` lines by `B` lines, over one share.
template <int A, int B, class T>
struct Part {
  const Product<T>& p;
  long long first_a, first_b, start, end;
  T* out;

  // Neighbouring blocks share their lines of `a`, the larger factor, which they find in the cache.
  CUR_INLINE explicit Part(const Product<T>& p) : p(p) {
    const unsigned along_a = (p.a.lines + A - 1) / A, along_b = (p.b.lines + B - 1) / B;
    const unsigned rest = blockIdx.x / along_b, split = rest / along_a;
    first_a = static_cast<long long>(rest % along_a) * A;
    first_b = static_cast<long long>(blockIdx.x % along_b) * B;
    start = split * p.share;
    end = min(start + p.share, p.depth);
    out = p.out + split * p.a.lines * p.b.lines;
  }

  // Sums for lines past the end of a factor are dropped.
  CUR_INLINE void store(int a, int b, T sum) const {
    const long long i = first_a + a, j = first_b + b;
    if (i < p.a.lines && j < p.b.lines) out[i * p.out_a_step + j * p.out_b_step] = sum;
  }
};

#define CUR_PRODUCT_KERNEL(name, T, resident_blocks, ...)                                      \
  extern "C" __global__ void __launch_bounds__(256, resident_blocks) name##_##T(Product<T> p) { \
    __VA_ARGS__(p);                                                                            \
  }
#define CUR_PRODUCT_KERNELS(name, resident_blocks, ...)         \
  CUR_PRODUCT_KERNEL(name, float, resident_blocks, __VA_ARGS__) \
  CUR_PRODUCT_KERNEL(name, double, resident_blocks, __VA_ARGS__)

#endif
