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

// Within a few thousandths of a unit of being correctly rounded, for x under a tenth. So it nearly
// always has the bits of the host's log(), as CUDA's own does not.
CUR_INLINE double precise_log(double x) {
  int power;
  double m = frexp(x, &power);
  if (m < 0.7071067811865476) m *= 2, power--;
  const double sum = m + 1, s = (m - 1) / sum, square = s * s;
  const double excess = (fma(-s, sum, m - 1) - s * (m - (sum - 1))) / sum;
  double series = 0;
#pragma unroll
  for (int k = 25; k >= 3; k -= 2) series = (series + 2.0 / k) * square;
  const double whole = power * 0x1.62e42feep-1, lead = whole + 2 * s;
  return lead + ((2 * s - (lead - whole)) + (s * series + 2 * excess * (1 + square) + power * 0x1.a39ef35793c76p-33));
}

// The numerators and denominators of Wichura's (1988) normal quantile, from the highest power down.
__constant__ double QUANTILE[6][8] = {
    {2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987, 13731.69376550946,
     1971.5909503065513, 133.14166789178438, 3.3871328727963665},
    {5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597, 5394.196021424751,
     687.1870074920579, 42.31333070160091, 1.0},
    {0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684, 3.6478483247632045,
     5.769497221460691, 4.630337846156546, 1.4234371107496835},
    {1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008, 0.6897673349851,
     1.6763848301838038, 2.053191626637759, 1.0},
    {2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103},
    {2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0},
};

// Each product is rounded, as it is in R.
CUR_INLINE double polynomial(int row, double x) {
  double sum = QUANTILE[row][0];
#pragma unroll
  for (int k = 1; k < 8; k++) sum = __dadd_rn(__dmul_rn(sum, x), QUANTILE[row][k]);
  return sum;
}

CUR_INLINE double normal(unsigned first, unsigned second) {
  const double p = ((tempered(first) >> 5) + uniform(second)) * 0x1p-27, q = p - 0.5;
  if (fabs(q) <= 0.425) {
    const double x = __dadd_rn(0.180625, -__dmul_rn(q, q));
    return q * polynomial(0, x) / polynomial(1, x);
  }
  if (p == 1) return __longlong_as_double(0x7FF0000000000000);
  const double x = sqrt(-precise_log(q > 0 ? 1 - p : p));
  return copysign(x <= 5 ? polynomial(2, x - 1.6) / polynomial(3, x - 1.6) : polynomial(4, x - 5) / polynomial(5, x - 5), q);
}

struct Reals { long long n; const unsigned* words; long long is_normal; double* out; };

extern "C" __global__ void stream_reals(Reals p) {
  const long long i = thread_index();
  if (i >= p.n) return;
  p.out[i] = p.is_normal ? normal(p.words[2 * i], p.words[2 * i + 1]) : uniform(p.words[i]);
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
