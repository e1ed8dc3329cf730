// R's default generator, the Mersenne Twister (Matsumoto and Nishimura, 1998), and what R makes of
// its words. src/rust/ops/twister.rs launches these, and explains the jumps.
#include "block.cuh"

constexpr int STATE = 624, MIDDLE = 397, LANES = STATE - MIDDLE;
// A round adds fewer words than the state has, and uses whole words of a jump's coefficients.
constexpr int ROUND = 608, ROUNDS_IN_JUMP = 33, RING = 2048;

// Adds a round of words to the ring, after the state that starts at `first`. A word depends on the one
// LANES before it, which the same thread has made. Those before `count` also go to `out`.
CUR_INLINE void add_round(unsigned* ring, unsigned first, unsigned* out, long long count) {
  if (threadIdx.x < LANES) {
    unsigned word = ring[(first + threadIdx.x + MIDDLE) % RING];
#pragma unroll
    for (int step = 0; step < 3; step++) {
      const unsigned k = threadIdx.x + step * LANES;
      if (k < ROUND) {
        const unsigned joined = (ring[(first + k) % RING] & 0x80000000u) | (ring[(first + k + 1) % RING] & 0x7FFFFFFFu);
        word ^= (joined >> 1) ^ (joined & 1 ? 0x9908B0DFu : 0u);
        ring[(first + k + STATE) % RING] = word;
        if (k < count) out[k] = word;
      }
    }
  }
  __syncthreads();
}

// Replaces the state at the start of the ring with the sum of the later ones that `coefficients` picks.
CUR_INLINE void jump(unsigned* ring, const unsigned* coefficients) {
  unsigned sums[3] = {0, 0, 0};
#pragma unroll 1
  for (unsigned first = 0; first < ROUND * ROUNDS_IN_JUMP; first += 32) {
    if (first % ROUND == 0) add_round(ring, first, nullptr, 0);
    const unsigned bits = coefficients[first / 32];
#pragma unroll 8
    for (int bit = 0; bit < 32; bit++) {
      if (bits >> bit & 1) {
#pragma unroll
        for (int k = 0; k < 3; k++) {
          if (threadIdx.x + 256 * k < STATE) sums[k] ^= ring[(first + bit + threadIdx.x + 256 * k) % RING];
        }
      }
    }
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 3; k++) ring[threadIdx.x + 256 * k] = sums[k];
  __syncthreads();
}

struct Twist { long long n, share; const unsigned* jumps; unsigned* words; };

// `words` starts with the state. Each block adds its `share` of the next `n`.
extern "C" __global__ void twist(Twist p) {
  __shared__ unsigned ring[RING];
  for (int k = threadIdx.x; k < STATE; k += 256) ring[k] = p.words[k];
  __syncthreads();
#pragma unroll 1
  for (int bit = 0; blockIdx.x >> bit; bit++) {
    if (blockIdx.x >> bit & 1) jump(ring, p.jumps + bit * (ROUND * ROUNDS_IN_JUMP / 32));
  }
  const long long start = blockIdx.x * p.share, count = p.n - start < p.share ? p.n - start : p.share;
#pragma unroll 1
  for (long long done = 0; done < count; done += ROUND) {
    add_round(ring, static_cast<unsigned>(done), p.words + STATE + start + done, count - done);
  }
}

CUR_INLINE unsigned tempered(unsigned word) {
  word ^= word >> 11;
  word ^= (word << 7) & 0x9D2C5680u;
  word ^= (word << 15) & 0xEFC60000u;
  return word ^ (word >> 18);
}

CUR_INLINE double uniform(unsigned word) { return word ? tempered(word) * 0x1p-32 : 0.5 * 2.328306437080797e-10; }

struct Uniforms { long long n; const unsigned* words; long long is_fine; double* out; };

extern "C" __global__ void stream_uniforms(Uniforms p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  p.out[i] = p.is_fine ? ((tempered(p.words[2 * i]) >> 5) + uniform(p.words[2 * i + 1])) * 0x1p-27 : uniform(p.words[i]);
}

struct Candidates { long long n; const unsigned* words; long long bits, most; int *out, *is_kept; };

extern "C" __global__ void stream_candidates(Candidates p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  unsigned value = tempered(p.words[p.bits < 16 ? i : 2 * i]) >> 16;
  if (p.bits >= 16) value = value << 16 | tempered(p.words[2 * i + 1]) >> 16;
  value &= (1u << p.bits) - 1;
  p.out[i] = value + 1;
  p.is_kept[i] = value < p.most;
}
