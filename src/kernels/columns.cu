// Running sums and their kin down each column of a matrix, a thread to a column. The launch is in
// src/rust/ops/columns.rs.
#include "block.cuh"

enum { SUM, PRODUCT, LEAST, GREATEST };

struct Scan { long long n, rows, kind; const double* values; double* out; };

// The values are finite. A sum carries its rounding errors, as R's has extended precision.
extern "C" __global__ void scan_columns(Scan p) {
  const long long column = thread_index();
  if (column >= p.n) return;
  const double* __restrict__ values = p.values + column * p.rows;
  double* __restrict__ out = p.out + column * p.rows;
  double total = out[0] = values[0], lost = 0;
#pragma unroll 4
  for (long long row = 1; row < p.rows; row++) {
    const double value = values[row];
    if (p.kind == SUM) {
      const double sum = total + value, added = sum - total;
      lost += (total - (sum - added)) + (value - added);
      total = sum;
    } else {
      total = p.kind == PRODUCT ? total * value : (p.kind == LEAST) == (value < total) ? value : total;
    }
    out[row] = p.kind == SUM ? total + lost : total;
  }
}
