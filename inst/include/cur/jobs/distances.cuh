// Distances between rows, from their differences. Expanding the square would be a matrix product, but
// would lose close points that are far from the origin. The terms are added in the order of the
// columns, with no fused product, so that distances which tie in R tie here too. No value is infinite.
#pragma once
#include "jobs.cuh"

namespace cur {
namespace jobs {

// As dist() numbers them.
enum { EUCLIDEAN = 1, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI };

// The rows that one job compares its own with.
constexpr int others = 8;

CUR_ONE_COPY double raised(double x, double power) {
  return power == 2 ? rounded_product(x, x) : power == 1 ? x : libm::pow(x, power);
}

template <int Method>
struct distance {
  double total = 0;
  // The columns in which neither value is missing, and of those the ones that count.
  int present = 0, counted = 0;

  CUR_INLINE void add(double a, double b, double power) {
    const double gap = libm::fabs(a - b), size = libm::fabs(a) + libm::fabs(b);
    if (gap != gap) return;
    present++;
    if (Method == CANBERRA && size <= 2.2250738585072014e-308 || Method == BINARY && size == 0) return;
    counted++;
    if (Method == EUCLIDEAN) total += rounded_product(gap, gap);
    if (Method == MAXIMUM) total = gap > total ? gap : total;
    if (Method == MANHATTAN) total += gap;
    if (Method == CANBERRA) total += gap / size;
    if (Method == BINARY) total += a == 0 || b == 0;
    if (Method == MINKOWSKI) total += raised(gap, power);
  }

  // A sum over fewer columns is scaled up to all of them.
  CUR_INLINE double value(int columns, double power) const {
    if (Method == BINARY && present > 0) return counted > 0 ? total / counted : 0;
    if (counted == 0) return not_available();
    const double sum = Method == MAXIMUM || counted == columns ? total : total / (double(counted) / columns);
    return Method == EUCLIDEAN ? libm::sqrt(sum) : Method == MINKOWSKI ? raised(sum, 1 / power) : sum;
  }
};

// From one row of `x` to the rows of `y` that start at `first`. Past its end, the last is taken again.
template <int Method>
CUR_INLINE void measure(distance<Method> (&to)[others], const double* __restrict__ x, count rows,
                        const double* __restrict__ y, int first, int y_rows, int columns, double power) {
  for (int column = 0; column < columns; column++, x += rows, y += y_rows) {
    const double own = *x;
#pragma unroll
    for (int k = 0; k < others; k++) to[k].add(own, y[first + k < y_rows ? first + k : y_rows - 1], power);
  }
}

// The lower triangle, a column at a time. There is a job for each row and each `others` columns.
template <int Method>
CUR_INLINE void distances(count job, const double* x, count rows, int columns, double power, double* out) {
  const count i = job % rows, first = job / rows * others;
  if (i <= first) return;
  distance<Method> to[others];
  measure(to, x + i, rows, x, first, rows, columns, power);
#pragma unroll
  for (int k = 0; k < others; k++) {
    const count j = first + k;
    if (j < i) out[j * rows - j * (j + 1) / 2 + i - j - 1] = to[k].value(columns, power);
  }
}

// The number, from 1, of the first of the centres that is nearest to a row.
CUR_INLINE void nearest_centre(count row, const double* x, const double* centres, count rows, int columns,
                               int centre_count, double* out) {
  double best = 0;
  int nearest = 0;
  for (int first = 0; first < centre_count; first += others) {
    distance<EUCLIDEAN> to[others];
    measure(to, x + row, rows, centres, first, centre_count, columns, 2);
#pragma unroll
    for (int k = 0; k < others; k++) {
      if (first + k == 0 || to[k].total < best) best = to[k].total, nearest = first + k;
    }
  }
  out[row] = nearest + 1;
}

}  // namespace jobs
}  // namespace cur
