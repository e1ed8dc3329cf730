// The work in each node of bench_graph(). The plan is in src/rust/bench/graph.rs.

struct Increment { unsigned long long* counts; long long n; unsigned long long amount; };

extern "C" __global__ void increment(Increment p) {
  const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
  if (i < p.n) p.counts[i] += p.amount;
}
