// R's tabulate(). The launch is in src/rust/ops/tabulate.rs.
#include "block.cuh"

struct Tabulate { long long n; const int* codes; long long bins; unsigned* counts; };

extern "C" __global__ void tabulate(Tabulate p) {
  const Histogram<4096> bins(p.counts, p.bins);
  for_each_value(p.codes, p.n, [&](int code) { bins.count(static_cast<unsigned>(code) - 1); });
  bins.finish();
}
