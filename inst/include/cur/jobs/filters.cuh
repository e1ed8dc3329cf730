// The two methods of stats::filter(). Each adds its terms in the order of the weights.
#pragma once
#include "jobs.cuh"

namespace cur {
namespace jobs {

// The first weight is for the element that is `shift` ahead. A missing value gives NA, and so does
// reaching past either end, unless the series is a circle.
CUR_INLINE void moving_sum(count at, const double* __restrict__ x, const double* __restrict__ weights,
                           count n, count width, count shift, bool is_circle, double* out) {
  double sum = 0;
  bool is_known = is_circle || (at + shift >= width - 1 && at + shift < n);
  for (count k = 0, terms = is_known ? width : 0; k < terms; k++) {
    const count place = at + shift - k;
    const double value = x[place < 0 ? place + n : place >= n ? place - n : place];
    is_known &= value == value;
    sum += rounded_product(weights[k], value);
  }
  out[at] = is_known ? sum : not_available();
}

// Each row of `x` is a stretch of a series, after the `order` results that came before it.
CUR_INLINE void recurrence(count row, const double* __restrict__ x, const double* __restrict__ weights,
                           count rows, count columns, count order, double* out) {
  double latest = 0;
  for (count column = 0; column < columns; column++) {
    const count at = row + column * rows;
    double sum = x[at];
    if (column >= order) {
      sum += rounded_product(latest, weights[0]);
      for (count k = 1; k < order; k++) sum += rounded_product(out[at - (k + 1) * rows], weights[k]);
    }
    out[at] = latest = sum;
  }
}

}  // namespace jobs
}  // namespace cur
