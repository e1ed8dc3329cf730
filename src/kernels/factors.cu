// What goes before and after a library's factorisation. The launches are in src/rust/ops/factors.rs.
#include "block.cuh"

// The matrices have `n` rows and columns. With an `original`, `from` has its Cholesky factor in the
// lower triangle, and `doubts` is set unless each pivot is clearly above 0.
struct Turning { long long n; const double* from; double* to; const double* original; int* doubts; };

// Transposes the lower triangle if there is an `original`, and else the upper. The rest becomes 0. A
// block has a tile of 32 by 32.
extern "C" __global__ void turn_triangle(Turning p) {
  __shared__ double tile[32][33];
  const unsigned across = (p.n + 31) / 32, lane = threadIdx.x % 32;
  const long long top = blockIdx.x % across * 32, left = blockIdx.x / across * 32;
#pragma unroll
  for (int k = 0; k < 32; k += 8) {
    const long long row = top + lane, column = left + k + threadIdx.x / 32, at = row + column * p.n;
    const bool is_read = row < p.n && column < p.n && (p.original ? row >= column : row <= column);
    const double x = tile[k + threadIdx.x / 32][lane] = is_read ? p.from[at] : 0;
    if (is_read && row == column && p.original && !(x * x > 1e-11 * p.original[at] && x < 1e300)) *p.doubts = 1;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 32; k += 8) {
    const long long row = left + lane, column = top + k + threadIdx.x / 32;
    if (row < p.n && column < p.n) p.to[row + column * p.n] = tile[lane][k + threadIdx.x / 32];
  }
}

// LAPACK swaps each row in turn with its pivot's, which counts from 1.
struct Tracing { long long n; const int* pivots; int* sources; };

// Each thread follows its row back through all the swaps.
extern "C" __global__ void trace_swaps(Tracing p) {
  __shared__ int others[256];
  int row = thread_index();
  for (int first = (p.n - 1) / 256 * 256; first >= 0; first -= 256) {
    const int own = first + threadIdx.x;
    others[threadIdx.x] = own < p.n ? p.pivots[own] - 1 : own;
    __syncthreads();
#pragma unroll 16
    for (int k = 255; k >= 0; k--) row = row == first + k ? others[k] : row == others[k] ? first + k : row;
    __syncthreads();
  }
  if (thread_index() < p.n) p.sources[thread_index()] = row;
}

struct Moving { long long n, rows; const int* sources; const double* from; double* to; };

extern "C" __global__ void move_rows(Moving p) {
  if (thread_index() >= p.n) return;
  const unsigned at = thread_index(), rows = p.rows, row = at % rows, source = p.sources[row];
  // A matrix that is not finite may have had any pivots.
  p.to[at] = p.from[at - row + min(source, rows - 1)];
}
