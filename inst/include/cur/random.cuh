// Random numbers for kernels: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random
// numbers: as easy as 1, 2, 3" (2011).
//
//   __global__ void noise(double* x, long long n, unsigned long long seed) {
//     long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
//     if (i >= n) return;
//     cur::rng rng(seed, i);
//     x[i] = rng.uniform() + rng.normal() + rng.poisson(3);
//   }
//
// Pass cuda_seed() as the seed. Number the streams by element, not by thread, and the draws do not
// depend on the shape of the launch.
#ifndef CUR_RANDOM_CUH
#define CUR_RANDOM_CUH

#include "exact.cuh"

namespace cur {

struct philox_block {
  unsigned word[4];
};

// Given a 64-bit product, NVIDIA's compiler does all of Philox in 64 bits, at twice the cost.
struct wide_product {
  unsigned low, high;
#ifdef __CUDA_ARCH__
  CUR_INLINE wide_product(unsigned a, unsigned b) : low(a * b), high(__umulhi(a, b)) {}
#else
  CUR_INLINE wide_product(unsigned long long a, unsigned b) : low(a * b), high(a * b >> 32) {}
#endif
};

CUR_INLINE philox_block philox(philox_block counter, unsigned key0, unsigned key1) {
#pragma unroll
  for (int step = 0; step < 10; step++) {
    const wide_product first(0xD2511F53u, counter.word[0]), second(0xCD9E8D57u, counter.word[2]);
    counter = {{second.high ^ counter.word[1] ^ key0, second.low,
                first.high ^ counter.word[3] ^ key1, first.low}};
    key0 += 0x9E3779B9u;
    key1 += 0xBB67AE85u;
  }
  return counter;
}

// A point whose coordinates are independent standard normals.
template <class T>
struct polar_point {
  T squared_radius, sine, cosine;
  CUR_INLINE T x() const { return rounded_product(libm::sqrt(squared_radius), cosine); }
  CUR_INLINE T y() const { return rounded_product(libm::sqrt(squared_radius), sine); }
};

// One of 2^64 independent streams under a seed. The seed is Philox's key; the counter holds the
// number of blocks drawn in its low half and the stream in its high half.
class rng {
 public:
  CUR_INLINE rng(unsigned long long seed, unsigned long long stream)
      : seed_(seed), stream_(stream) {}

  // 128 random bits.
  CUR_INLINE philox_block bits() {
    const philox_block counter = {{low(drawn_), high(drawn_), low(stream_), high(stream_)}};
    drawn_++;
    return philox(counter, low(seed_), high(seed_));
  }

  // Uniform on (0, 1), never 0 or 1, with the same bits on every device. T is double or float.
  template <class T = double>
  CUR_INLINE T uniform() {
    const philox_block block = bits();
    return unit(block.word[0], block.word[1], T());
  }

  // Standard normal. Box and Muller's transform gives two draws, so every second call is free.
  template <class T = double>
  CUR_INLINE T normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return static_cast<T>(spare_);
    const polar_point<T> point = polar<T>();
    spare_ = point.y();
    return point.x();
  }

  // What normal() does before its square root.
  template <class T>
  CUR_INLINE polar_point<T> polar() {
    const philox_block block = bits();
    polar_point<T> point;
    point.squared_radius = -2 * libm::log(fine_unit(block.word[0], block.word[1], T()));
    turn(unit(block.word[2], block.word[3], T()), point.sine, point.cosine);
    return point;
  }

  // Other distributions, with the parameters of R's generators, in double. Invalid parameters give
  // NaN. Counts are doubles too, as they may be of any size.
  CUR_FUNCTION double exponential(double rate = 1);
  CUR_FUNCTION double weibull(double shape, double scale = 1);
  CUR_FUNCTION double lognormal(double meanlog = 0, double sdlog = 1);
  CUR_FUNCTION double gamma(double shape, double rate = 1);
  CUR_FUNCTION double gamma_with_scale(double shape, double scale);
  CUR_FUNCTION double chi_squared(double df);
  CUR_FUNCTION double beta(double shape1, double shape2);
  CUR_FUNCTION double student_t(double df);
  CUR_FUNCTION double geometric(double prob);
  CUR_FUNCTION double poisson(double lambda);
  CUR_FUNCTION double binomial(double size, double prob);
  CUR_FUNCTION double negative_binomial(double size, double prob);
  CUR_FUNCTION double negative_binomial_with_mean(double size, double mu);

 private:
  struct gamma_parts;
  CUR_FUNCTION gamma_parts standard_gamma(double shape);
  struct hat;
  template <class LogMass>
  CUR_INLINE double count_by_rejection(hat shape, double most, LogMass log_mass);
  template <class Ratio>
  CUR_INLINE double count_by_search(double mass_at_zero, Ratio ratio);

  static CUR_INLINE unsigned low(unsigned long long x) { return static_cast<unsigned>(x); }
  static CUR_INLINE unsigned high(unsigned long long x) { return static_cast<unsigned>(x >> 32); }

  // The midpoint of one of 2^52 (for float, 2^23) equal cells; the subtraction is exact.
  static CUR_INLINE double unit(unsigned upper, unsigned lower, double) {
    const unsigned long long cell = (static_cast<unsigned long long>(upper) << 32 | lower) >> 12;
    return bit_cast<double>(0x3FF0000000000000ULL | cell) - (1 - 1.0 / (1ULL << 53));
  }
  static CUR_INLINE float unit(unsigned upper, unsigned, float) {
    return bit_cast<float>(0x3F800000u | upper >> 9) - (1 - 1.0f / (1u << 24));
  }

  // The smallest uniform sets how far the normal's tails reach, so a float takes all 32 bits.
  static CUR_INLINE double fine_unit(unsigned upper, unsigned lower, double) {
    return unit(upper, lower, 0.0);
  }
  static CUR_INLINE float fine_unit(unsigned upper, unsigned, float) {
    return (static_cast<float>(upper) + 0.5f) * (1.0f / 4294967296.0f);
  }

#ifdef __CUDA_ARCH__
  static CUR_INLINE void turn(double u, double& s, double& c) { sincospi(2 * u, &s, &c); }
  static CUR_INLINE void turn(float u, float& s, float& c) { sincospif(2 * u, &s, &c); }
#else
  template <class T>
  static CUR_INLINE void turn(T u, T& s, T& c) {
    s = static_cast<T>(libm::sin(6.283185307179586 * u));
    c = static_cast<T>(libm::cos(6.283185307179586 * u));
  }
#endif

  unsigned long long seed_, stream_, drawn_ = 0;
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace cur

#include "random-continuous.cuh"
#include "random-counts.cuh"

#endif
