// How many of some sorted breaks lie below each value. The launch is in src/rust/ops/order/search.rs.
#include "block.cuh"
#include "search.cuh"

struct Search { long long n; const double* values; const double* breaks; long long count, counts_equal; int* out; };

extern "C" __global__ void count_breaks(Search p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  const double x = p.values[i];
  const int below = count_passing(p.breaks, p.count, [&](double at) { return at < x || (p.counts_equal && at == x); });
  p.out[i] = x == x ? below : cur::na_value<int>();
}
