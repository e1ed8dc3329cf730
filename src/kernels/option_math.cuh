// Elementary functions for options. None branches or checks its argument: callers keep
// unusual values away, which is most of why these are shorter than the library's.
#pragma once
#include "option_tables.cuh"

#define INLINE __device__ __forceinline__

constexpr double LN2 = 0.6931471805599453;
constexpr double LN2_ERROR = 2.3190468138462996e-17;  // log(2) - LN2
constexpr double LOG2_E = 1.4426950408889634;
constexpr double DNORM_0 = 0.3989422804014327;
constexpr double EPSILON = 2.220446049250313e-16;

// The hardware's estimates, good to 20 bits or more. Off a GPU, where the tests compile
// these headers too, the exact value stands in.
#ifdef __CUDA_ARCH__
#define ESTIMATE(name, type, instruction, constraint, exact)         \
  INLINE type name(type x) {                                         \
    type y;                                                          \
    asm(instruction " %0, %1;" : "=" constraint(y) : constraint(x)); \
    return y;                                                        \
  }
#else
#define ESTIMATE(name, type, instruction, constraint, exact) \
  INLINE type name(type x) { return exact; }
#endif
ESTIMATE(rough_reciprocal, double, "rcp.approx.ftz.f64", "d", 1 / x)
ESTIMATE(rough_inverse_root, double, "rsqrt.approx.ftz.f64", "d", 1 / sqrt(x))
ESTIMATE(reciprocal, float, "rcp.approx.ftz.f32", "f", 1 / x)
ESTIMATE(inverse_root, float, "rsqrt.approx.ftz.f32", "f", 1 / sqrtf(x))
ESTIMATE(power_of_two, float, "ex2.approx.ftz.f32", "f", exp2f(x))

// One third-order step takes 20 bits to 60.
INLINE double reciprocal(double x) {
  double y = rough_reciprocal(x);
  double error = fma(-x, y, 1.0);
  return fma(y, fma(error, error, error), y);
}

INLINE double inverse_root(double x) {
  double y = rough_inverse_root(x);
  double error = fma(-x * y, y, 1.0);
  return fma(y * error, fma(error, 0.375, 0.5), y);
}

template <class T, int N>
INLINE T polynomial(const T (&coefficients)[N], T x) {
  T sum = coefficients[N - 1];
#pragma unroll
  for (int i = N - 2; i >= 0; i--) sum = fma(sum, x, coefficients[i]);
  return sum;
}

// The word that holds the sign and the exponent. Comparing these keeps work off the FP64 units.
INLINE int leading_bits(double x) { return __double2hiint(x); }
INLINE int leading_bits(float x) { return __float_as_int(x); }

template <class T>
INLINE bool is_negative(T x) {
  return leading_bits(x) < 0;
}

// Whether |x| < limit, a number with a short mantissa; false for NaN.
template <class T>
INLINE bool is_below(T x, double limit) {
  return fabs(__int_as_float(leading_bits(x))) < __int_as_float(leading_bits(T(limit)));
}

INLINE double negate_if(bool flip, double x) {
  return __hiloint2double(__double2hiint(x) ^ (flip ? 1u << 31 : 0), __double2loint(x));
}
INLINE float negate_if(bool flip, float x) { return flip ? -x : x; }

// x 2^k, where both x and the result are normal numbers.
INLINE double scale(double x, int k) {
  return __hiloint2double(__double2hiint(x) + (unsigned(k) << 20), __double2loint(x));
}
INLINE float scale(float x, int k) {
  return __int_as_float(__float_as_int(x) + (unsigned(k) << 23));
}

// The number (1 + fraction) 2^octaves.
template <class T>
struct Exponential {
  T fraction;
  int octaves;
};

// Adding one of these rounds to a whole number and leaves it in the low bits.
constexpr double ROUNDER_F64 = 0x1.8p52;
constexpr float ROUNDER_F32 = 0x1.8p23f;

// Constants of 21 bits fit inside an instruction.
constexpr double LOG2_E_HEAD = 0x1.71547p0;
constexpr double LN2_HEAD = 0x1.62e43p-1;
constexpr double LN2_TAIL = -1.904654299957768e-09;  // log(2) - LN2_HEAD

INLINE Exponential<double> exponential(double x) {
  double rounded = fma(x, LOG2_E_HEAD, ROUNDER_F64);
  double r = fma(rounded - ROUNDER_F64, -LN2, x);
  return {fma(r * r, polynomial(EXP_F64, r), r), __double2loint(rounded)};
}

// exp(a (b + b_error)), with no rounding of the product.
INLINE Exponential<double> exp_product(double a, double b, double b_error) {
  double rounded = fma(a * b, LOG2_E_HEAD, ROUNDER_F64);
  double k = rounded - ROUNDER_F64;
  double r = fma(a, b_error, fma(k, -LN2_TAIL, fma(a, b, k * -LN2_HEAD)));
  return {fma(r * r, polynomial(EXP_F64, r), r), __double2loint(rounded)};
}

// amount exp(-rate time)
INLINE double discount(double amount, double rate, double time) {
  Exponential<double> e = exponential(-rate * time);
  return scale(fma(amount, e.fraction, amount), e.octaves);
}

INLINE float discount(float amount, float rate, float time) {
  float rounded = fma(-rate * time, float(LOG2_E), ROUNDER_F32);
  float r = fma(-rate, time, (rounded - ROUNDER_F32) * float(-LN2));
  float fraction = fma(r * r, polynomial(EXP_F32, r), r);
  return scale(fma(amount, fraction, amount), __float_as_int(rounded));
}

// log(a / b) = octaves log(2) + head + tail. The ratio is never formed, so the relative
// error stays small however close a is to b.
template <class T>
struct Logarithm {
  T octaves, head, tail;
};

INLINE Logarithm<double> log_ratio(double a, double b) {
  int octaves = int(unsigned(leading_bits(a)) - leading_bits(b) + (1 << 19)) >> 20;
  a = scale(a, -octaves);  // now within a factor of 1.51 of b, so that a - b is exact
  double difference = a - b;
  double half_difference = 0.5 * difference, inverse_mean = reciprocal(b + half_difference);
  double u = difference * inverse_mean;
  double remainder = fma(-u, half_difference, fma(-u, b, difference));
  double square = u * u;
  double tail = fma(u * square, polynomial(LOG_F64, square), remainder * inverse_mean);
  return {double(octaves), u, tail};
}

INLINE Logarithm<float> log_ratio(float a, float b) {
  int octaves = int(unsigned(leading_bits(a)) - leading_bits(b) + (1 << 22)) >> 23;
  a = scale(a, -octaves);
  float difference = a - b;
  float u = difference * reciprocal(fma(0.5f, difference, b));
  float square = u * u;
  return {float(octaves), u, u * square * polynomial(LOG_F32, square)};
}

INLINE double total(Logarithm<double> x) { return fma(x.octaves, LN2, x.head + x.tail); }

// Mills' ratio M(z) = pnorm(-z) / dnorm(z) at two points, over a common denominator.
template <class T>
struct Mills {
  T drop;  // M(z) - M(end), once multiplied by `unit`
  T far;   // M(end), likewise
  T unit;
};

// A polynomial's value at z, and the slope of its chord from z to `end`.
template <class T>
struct Chord {
  T value, slope;
};

// For a polynomial whose leading coefficient, 1, is not in the table.
template <class T, int N>
INLINE Chord<T> chord(const T (&coefficients)[N], T z, T end) {
  T value = z + coefficients[N - 1];
  T slope = end + value;
  value = fma(value, z, coefficients[N - 2]);
#pragma unroll
  for (int i = N - 3; i >= 0; i--) {
    slope = fma(slope, end, value);
    value = fma(value, z, coefficients[i]);
  }
  return {value, slope};
}

// With M = 1 / (z + P / Q), the drop is `width` times an expression in the chords' slopes.
// Nothing cancels, however small the width, and it costs no more than two evaluations.
template <class T>
INLINE Mills<T> mills_from_chords(Chord<T> p, Chord<T> q, T z, T width) {
  T q_end = fma(width, q.slope, q.value);
  T near_denominator = fma(z, q.value, p.value);
  T far_denominator = fma(z + width, q_end, fma(width, p.slope, p.value));
  return {width * fma(q.value, q_end + p.slope, -p.value * q.slope), q_end * near_denominator,
          reciprocal(near_denominator * far_denominator)};
}

// For z >= -0.5 and width >= 0, with end = z + width under 1e13 in double and 1e3 in float.
INLINE Mills<double> mills(double z, double width) {
  double end = z + width;
  return mills_from_chords(chord(MILLS_P_F64, z, end), chord(MILLS_Q_F64, z, end), z, width);
}

INLINE Mills<float> mills(float z, float width) {
  float end = z + width;
  return mills_from_chords(chord(MILLS_P_F32, z, end), chord(MILLS_Q_F32, z, end), z, width);
}
