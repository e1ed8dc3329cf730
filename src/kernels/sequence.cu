// Writing out a constant or an arithmetic sequence. The launch is in src/rust/ops/sequence.rs.
#include "block.cuh"

struct Sequence { long long n; double first, step; long long is_double; void* out; };

extern "C" __global__ void write_sequence(Sequence p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  const double value = p.step == 0 ? p.first : p.first + __dmul_rn(p.step, i);
  if (p.is_double) {
    static_cast<double*>(p.out)[i] = value;
  } else {
    static_cast<int*>(p.out)[i] = value == value ? static_cast<int>(value) : -2147483647 - 1;
  }
}
