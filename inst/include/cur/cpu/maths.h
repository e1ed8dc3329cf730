// CUDA's maths library: the C library's functions, C++'s overloads, and CUDA's additions.
#pragma once

// The templates take integers and mixed types, which compute in double.
#define CUR_UNARY(name)                             \
  extern "C" double name(double) noexcept;          \
  extern "C" float name##f(float) noexcept;         \
  inline float name(float x) { return name##f(x); } \
  template <class T, class = decltype(T() % 1)> double name(T x) { return name(double(x)); }
#define CUR_BINARY(name)                                                   \
  extern "C" double name(double, double) noexcept;                         \
  extern "C" float name##f(float, float) noexcept;                         \
  inline float name(float x, float y) { return name##f(x, y); }            \
  template <class T, class U, class = decltype(double(T()) + double(U()))> \
  double name(T x, U y) { return name(double(x), double(y)); }
#define CUR_TO_INTEGER(Result, name)       \
  extern "C" Result name(double) noexcept; \
  extern "C" Result name##f(float) noexcept;

CUR_UNARY(acos) CUR_UNARY(acosh) CUR_UNARY(asin) CUR_UNARY(asinh) CUR_UNARY(atan) CUR_UNARY(atanh)
CUR_UNARY(cos) CUR_UNARY(cosh) CUR_UNARY(sin) CUR_UNARY(sinh) CUR_UNARY(tan) CUR_UNARY(tanh)
CUR_UNARY(exp) CUR_UNARY(exp2) CUR_UNARY(exp10) CUR_UNARY(expm1) CUR_UNARY(sqrt) CUR_UNARY(cbrt)
CUR_UNARY(log) CUR_UNARY(log2) CUR_UNARY(log10) CUR_UNARY(log1p) CUR_UNARY(logb) CUR_UNARY(fabs)
CUR_UNARY(ceil) CUR_UNARY(floor) CUR_UNARY(trunc) CUR_UNARY(round) CUR_UNARY(rint)
CUR_UNARY(nearbyint) CUR_UNARY(erf) CUR_UNARY(erfc) CUR_UNARY(lgamma) CUR_UNARY(tgamma)
CUR_UNARY(j0) CUR_UNARY(j1) CUR_UNARY(y0) CUR_UNARY(y1)
CUR_BINARY(atan2) CUR_BINARY(copysign) CUR_BINARY(fdim) CUR_BINARY(fmax) CUR_BINARY(fmin)
CUR_BINARY(fmod) CUR_BINARY(hypot) CUR_BINARY(nextafter) CUR_BINARY(pow) CUR_BINARY(remainder)
CUR_TO_INTEGER(int, ilogb) CUR_TO_INTEGER(long, lrint) CUR_TO_INTEGER(long, lround)
CUR_TO_INTEGER(long long, llrint) CUR_TO_INTEGER(long long, llround)

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
double frexp(double, int*) noexcept;
float frexpf(float, int*) noexcept;
double ldexp(double, int) noexcept;
float ldexpf(float, int) noexcept;
double scalbn(double, int) noexcept;
float scalbnf(float, int) noexcept;
double scalbln(double, long) noexcept;
float scalblnf(float, long) noexcept;
double remquo(double, double, int*) noexcept;
float remquof(float, float, int*) noexcept;
double jn(int, double) noexcept;
float jnf(int, float) noexcept;
double yn(int, double) noexcept;
float ynf(int, float) noexcept;
double modf(double, double*) noexcept;
float modff(float, float*) noexcept;
double nan(const char*) noexcept;
float nanf(const char*) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
inline float scalbn(float x, int exponent) { return scalbnf(x, exponent); }
inline float scalbln(float x, long exponent) { return scalblnf(x, exponent); }
inline float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }
inline float modf(float x, float* whole) { return modff(x, whole); }
inline float pow(float x, int y) { return powf(x, float(y)); }
inline long abs(long x) { return labs(x); }
inline long long abs(long long x) { return llabs(x); }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }

#define CUR_CLASSIFY(T)                                       \
  inline bool isnan(T x) { return __builtin_isnan(x); }       \
  inline bool isinf(T x) { return __builtin_isinf(x); }       \
  inline bool isfinite(T x) { return __builtin_isfinite(x); } \
  inline bool signbit(T x) { return __builtin_signbit(x); }
CUR_CLASSIFY(float) CUR_CLASSIFY(double)

#define CUR_ORDER(Result, T, U)                                         \
  inline Result min(T x, U y) { return (Result)x < (Result)y ? x : y; } \
  inline Result max(T x, U y) { return (Result)x > (Result)y ? x : y; }
#define CUR_ORDER_INTEGERS(T)                                      \
  CUR_ORDER(T, T, T) CUR_ORDER(unsigned T, unsigned T, unsigned T) \
  CUR_ORDER(unsigned T, T, unsigned T) CUR_ORDER(unsigned T, unsigned T, T)
#define CUR_ORDER_FLOATING(Result, T, U)                             \
  inline Result min(T x, U y) { return fmin(Result(x), Result(y)); } \
  inline Result max(T x, U y) { return fmax(Result(x), Result(y)); }
CUR_ORDER_INTEGERS(int) CUR_ORDER_INTEGERS(long) CUR_ORDER_INTEGERS(long long)
CUR_ORDER_FLOATING(float, float, float) CUR_ORDER_FLOATING(double, double, double)
CUR_ORDER_FLOATING(double, float, double) CUR_ORDER_FLOATING(double, double, float)

namespace cur_cpu {

constexpr double pi = 3.141592653589793;
constexpr double root_half = 0.7071067811865476;
constexpr double root_half_error = -4.833646656726457e-17;

// The argument is reduced exactly, so that whole and half numbers give exact zeros and ones.
inline double sin_pi(double x) {
  double r = remainder(x, 2.0);
  if (fabs(r) == 1) return copysign(0.0, x);
  return sin(pi * (fabs(r) > 0.5 ? copysign(1.0, r) - r : r));
}

inline double cos_pi(double x) {
  double r = fabs(remainder(x, 2.0));
  return r < 0.25 ? cos(pi * r) : sin(pi * (0.5 - r));
}

// exp(x^2) erfc(x). Past 25 erfc nears underflow, and its asymptotic series has converged.
inline double scaled_erfc(double x) {
  if (x < -27) return __builtin_huge_val();
  if (x < 25) return exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
  double sum = 1, term = 1;
  for (int k = 1; k < 9; k++) sum += term *= (0.5 - k) / (x * x);
  return sum / x / sqrt(pi);
}

// The lower tail magnifies the rounding of x / sqrt(2), so that is corrected to first order.
inline double normal_cdf(double x) {
  double z = -x * root_half, p = 0.5 * erfc(z);
  if (z > 1 && z < 30) p -= p * 2 * z * (fma(-x, root_half, -z) - x * root_half_error);
  return p;
}

// Halley's method on erf, which is close to linear where this is used: |y| <= 0.5.
inline double central_erf_inverse(double y) {
  double x = y * sqrt(pi) / 2;
  for (int step = 0; step < 3; step++) {
    double newton = (erf(x) - y) * exp(x * x) * sqrt(pi) / 2;
    x -= newton / (1 + x * newton);
  }
  return x;
}

// In the tail, Newton's method on log(erfc), which is concave, descends from an upper bound.
inline double erfc_inverse(double y) {
  if (!(y >= 0 && y <= 2)) return __builtin_nan("");
  if (y > 1.5) return -erfc_inverse(2 - y);
  if (y >= 0.5) return central_erf_inverse(1 - y);
  if (y == 0) return __builtin_huge_val();
  double target = log(y), x = sqrt(-target);
  for (int step = 0; step < 6; step++) {
    double scaled = scaled_erfc(x);
    x += (log(scaled) - x * x - target) * scaled * sqrt(pi) / 2;
  }
  return x;
}

inline double erf_inverse(double y) {
  return fabs(y) <= 0.5 ? central_erf_inverse(y) : copysign(erfc_inverse(1 - fabs(y)), y);
}

}  // namespace cur_cpu

#define CUR_ADDITION(name, value)                                  \
  inline double name(double x) { return value; }                   \
  inline float name##f(float x) { return float(name(double(x))); } \
  inline float name(float x) { return name##f(x); }                \
  template <class T, class = decltype(T() % 1)> double name(T x) { return name(double(x)); }
CUR_ADDITION(rsqrt, 1 / sqrt(x))
CUR_ADDITION(rcbrt, 1 / cbrt(x))
CUR_ADDITION(sinpi, cur_cpu::sin_pi(x))
CUR_ADDITION(cospi, cur_cpu::cos_pi(x))
CUR_ADDITION(erfcx, cur_cpu::scaled_erfc(x))
CUR_ADDITION(erfinv, cur_cpu::erf_inverse(x))
CUR_ADDITION(erfcinv, cur_cpu::erfc_inverse(x))
CUR_ADDITION(normcdf, cur_cpu::normal_cdf(x))
CUR_ADDITION(normcdfinv, 0 - sqrt(2.0) * cur_cpu::erfc_inverse(2 * x))

#define CUR_SINE_AND_COSINE(name, T, sine, cosine) \
  inline void name(T x, T* s, T* c) { *s = sine(x), *c = cosine(x); }
CUR_SINE_AND_COSINE(sincos, double, sin, cos) CUR_SINE_AND_COSINE(sincospi, double, sinpi, cospi)
CUR_SINE_AND_COSINE(sincos, float, sin, cos) CUR_SINE_AND_COSINE(sincospi, float, sinpi, cospi)
CUR_SINE_AND_COSINE(sincosf, float, sin, cos) CUR_SINE_AND_COSINE(sincospif, float, sinpi, cospi)

#define CUR_NORMS(T, f)                                                             \
  inline T norm3d##f(T x, T y, T z) { return hypot(hypot(double(x), y), z); }       \
  inline T norm4d##f(T x, T y, T z, T w) { return hypot(norm3d(x, y, z), w); }      \
  inline T rhypot##f(T x, T y) { return 1 / hypot(double(x), y); }                  \
  inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d(x, y, z); }                \
  inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d(x, y, z, w); }
CUR_NORMS(double, ) CUR_NORMS(float, f)

#define CUR_NAMED_ORDER(T, prefix)                     \
  inline T prefix##min(T x, T y) { return min(x, y); } \
  inline T prefix##max(T x, T y) { return max(x, y); }
CUR_NAMED_ORDER(unsigned, u) CUR_NAMED_ORDER(long long, ll) CUR_NAMED_ORDER(unsigned long long, ull)

inline float fdividef(float x, float y) { return x / y; }

#undef CUR_UNARY
#undef CUR_BINARY
#undef CUR_TO_INTEGER
#undef CUR_CLASSIFY
#undef CUR_ORDER
#undef CUR_ORDER_INTEGERS
#undef CUR_ORDER_FLOATING
#undef CUR_ADDITION
#undef CUR_SINE_AND_COSINE
#undef CUR_NORMS
#undef CUR_NAMED_ORDER
