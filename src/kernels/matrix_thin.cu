// Products with a thin factor, which are bound by memory, and the last step of any product that was
// split. See matrix.cuh.
#include "matrix.cuh"

// For a tall `a` whose lines lie side by side. A thread takes two of them, and `Columns` lines of
// `b`. It loads `Batch` steps of the depth before it uses any, which keeps the memory busy.
template <int Columns, int Batch, class T>
CUR_INLINE void tall(const Product<T>& p) {
  constexpr int rows = 2;
  const Part<256 * rows, Columns, T> part(p);
  const T *a[rows], *b[Columns];
#pragma unroll
  for (int i = 0; i < rows; i++) {
    a[i] = p.a.values + min(part.first_a + threadIdx.x + 256 * i, p.a.lines - 1) * p.a.line_step;
  }
#pragma unroll
  for (int j = 0; j < Columns; j++) b[j] = p.b.values + min(part.first_b + j, p.b.lines - 1) * p.b.line_step;
  T sums[rows][Columns] = {};
#pragma unroll 1
  for (long long at = part.start; at < part.end; at += Batch) {
    const int left = min(part.end - at, static_cast<long long>(Batch));
    T loaded[Batch][rows];
#pragma unroll
    for (int k = 0; k < Batch; k++) {
      for (int i = 0; i < rows; i++) loaded[k][i] = k < left ? __ldg(a[i] + (at + k) * p.a.depth_step) : 0;
    }
#pragma unroll
    for (int k = 0; k < Batch; k++) {
      for (int j = 0; j < Columns; j++) {
        const T weight = k < left ? __ldg(b[j] + (at + k) * p.b.depth_step) : 0;
        for (int i = 0; i < rows; i++) sums[i][j] = fma(loaded[k][i], weight, sums[i][j]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Columns; j++) {
    for (int i = 0; i < rows; i++) part.store(threadIdx.x + 256 * i, j, sums[i][j]);
  }
}

// For long lines. The threads of a block run along four lines of `a` and one of `b`.
template <class T>
CUR_INLINE void dots(const Product<T>& p) {
  constexpr int rows = 4, batch = 4, warps = 8;
  const Part<rows, 1, T> part(p);
  const T *a = p.a.values + part.first_a * p.a.line_step, *b = p.b.values + part.first_b * p.b.line_step;
  const int lines = min(p.a.lines - part.first_a, static_cast<long long>(rows));
  T sums[rows] = {};
#pragma unroll 1
  for (long long first = part.start + threadIdx.x; first < part.end; first += 256 * batch) {
    T loaded[batch][rows], weights[batch];
#pragma unroll
    for (int k = 0; k < batch; k++) {
      const long long at = first + 256 * k;
      weights[k] = at < part.end ? __ldg(b + at * p.b.depth_step) : 0;
      for (int i = 0; i < rows; i++) {
        loaded[k][i] = at < part.end && i < lines ? __ldg(a + i * p.a.line_step + at * p.a.depth_step) : 0;
      }
    }
#pragma unroll
    for (int k = 0; k < batch; k++) {
      for (int i = 0; i < rows; i++) sums[i] = fma(loaded[k][i], weights[k], sums[i]);
    }
  }
  __shared__ T of_warps[warps][rows];
#pragma unroll
  for (int i = 0; i < rows; i++) {
    for (int half = 16; half > 0; half /= 2) sums[i] += __shfl_down_sync(~0u, sums[i], half);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][i] = sums[i];
  }
  __syncthreads();
  if (threadIdx.x < rows) {
    T sum = 0;
    for (int warp = 0; warp < warps; warp++) sum += of_warps[warp][threadIdx.x];
    part.store(threadIdx.x, 0, sum);
  }
}

CUR_PRODUCT_KERNELS(tall_1, 4, tall<1, 8>)
CUR_PRODUCT_KERNELS(tall_8, 3, tall<8, 4>)
CUR_PRODUCT_KERNELS(dots, 3, dots)

template <class T>
struct Merge {
  long long elements;
  const T* partials;
  long long splits;
  long long lanes;           // the threads that share an element: a power of two, up to 256
  long long symmetric_rows;  // if not 0, the lower triangle is taken from the upper
  T* out;                    // which may be `partials`, if there is one split
};

template <class T>
CUR_INLINE void merge(const Merge<T>& p) {
  const unsigned lanes = p.lanes, per_block = 256 / lanes, lane = threadIdx.x / per_block;
  const long long element = static_cast<long long>(blockIdx.x) * per_block + threadIdx.x % per_block;
  long long source = element;
  if (p.symmetric_rows > 0) {
    const long long i = element % p.symmetric_rows, j = element / p.symmetric_rows;
    if (i > j) source = j + i * p.symmetric_rows;
  }
  const bool is_wanted = element < p.elements && p.partials + source != p.out + element;
  T sum = 0;
#pragma unroll 8
  for (long long split = lane; is_wanted && split < p.splits; split += lanes) {
    sum += p.partials[split * p.elements + source];
  }
  __shared__ T of_lanes[256];
  of_lanes[threadIdx.x] = sum;
  __syncthreads();
  if (is_wanted && lane == 0) {
    for (unsigned other = 1; other < lanes; other++) sum += of_lanes[threadIdx.x + other * per_block];
    p.out[element] = sum;
  }
}

extern "C" __global__ void merge_products_float(Merge<float> p) { merge(p); }
extern "C" __global__ void merge_products_double(Merge<double> p) { merge(p); }
