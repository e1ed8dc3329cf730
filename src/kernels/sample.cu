// Whole numbers from 1 to `most`, for cuda_sample(). The launch is in src/rust/ops/sample.rs.
#include <cur/random.cuh>

#include "block.cuh"

template <class T>
struct Draw { long long n; unsigned long long seed, most; T* out; };

// Scaling 128 bits leaves no bias that any sample could show.
template <class T>
CUR_INLINE void draw(const Draw<T>& p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  const auto bits = cur::rng(p.seed, i).bits();
  const unsigned long long high = 1ULL * bits.word[0] << 32 | bits.word[1], low = 1ULL * bits.word[2] << 32 | bits.word[3];
  const unsigned long long fraction = high * p.most, carry = fraction + __umul64hi(low, p.most) < fraction;
  p.out[i] = __umul64hi(high, p.most) + carry + 1;
}

extern "C" __global__ void draw_int(Draw<int> p) { draw(p); }
extern "C" __global__ void draw_double(Draw<double> p) { draw(p); }
