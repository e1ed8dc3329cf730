// Dividing a tall matrix by a small upper triangle. Substitution is backward stable however ill the
// triangle's condition is, which multiplying by its inverse would not be.
#pragma once
#include "jobs.cuh"

namespace cur {
namespace jobs {

// Solves `out * triangle = x` for two rows, which share each load of the triangle. That lies a row at
// a time, has the reciprocals on its diagonal, and is padded with zeros to a multiple of 16 each way.
CUR_INLINE void divide_by_triangle(count job, const double* __restrict__ x,
                                   const double* __restrict__ triangle, count rows, int columns,
                                   double* out) {
  constexpr int panel = 16;
  using line = pack<double, panel>;
  const int width = (columns + panel - 1) / panel * panel;
  const count half = (rows + 1) / 2, own[] = {job, job + half < rows ? job + half : job};
#pragma unroll 1
  for (int first = 0; first < columns; first += panel) {
    const auto line_of = [&](int row) { return *reinterpret_cast<const line*>(triangle + row * width + first); };
    double left[2][panel];
#pragma unroll
    for (int j = 0; j < panel; j++) {
      for (int i = 0; i < 2; i++) left[i][j] = first + j < columns ? x[own[i] + (first + j) * rows] : 0;
    }
#pragma unroll 4
    for (int k = 0; k < first; k++) {
      const double known[] = {out[own[0] + k * rows], out[own[1] + k * rows]};
      const line weights = line_of(k);
#pragma unroll
      for (int j = 0; j < panel; j++) {
        for (int i = 0; i < 2; i++) left[i][j] -= known[i] * weights.item[j];
      }
    }
#pragma unroll
    for (int k = 0; k < panel; k++) {
      const line weights = line_of(first + k);
#pragma unroll
      for (int i = 0; i < 2; i++) {
        const double found = left[i][k] * weights.item[k];
        if (first + k < columns) out[own[i] + (first + k) * rows] = found;
#pragma unroll
        for (int j = k + 1; j < panel; j++) left[i][j] -= found * weights.item[j];
      }
    }
  }
}

}  // namespace jobs
}  // namespace cur
