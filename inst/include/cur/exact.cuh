// Bit patterns and unfused arithmetic, written once for NVRTC, nvcc and a host C++ compiler.
// No system header is included: NVRTC has none, and they would slow every CPU compilation.
#ifndef CUR_EXACT_CUH
#define CUR_EXACT_CUH

#if defined(__CUDACC__) || defined(__CUDACC_RTC__)
#define CUR_INLINE __device__ __forceinline__
#define CUR_FUNCTION __device__ inline
#define CUR_LIBM(name) ::name
#else
#define CUR_INLINE inline __attribute__((always_inline))
#define CUR_FUNCTION inline
#define CUR_LIBM(name) __builtin_##name
#endif

// For long code: one copy serves all of a GPU thread's elements, which is much quicker to compile.
#ifdef __CUDA_ARCH__
#define CUR_ONE_COPY __noinline__ CUR_FUNCTION
#else
#define CUR_ONE_COPY CUR_FUNCTION
#endif

namespace cur {

template <class To, class From>
CUR_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs types of one size");
  union {
    From from;
    To to;
  } both = {from};
  return both.to;
}

// A product that is rounded before anything is added to it, whatever the compiler's options.
// A fused multiply-add would make a * b - a * b differ from zero, and the GPU from R.
#ifdef __CUDA_ARCH__
CUR_INLINE double rounded_product(double a, double b) { return __dmul_rn(a, b); }
CUR_INLINE float rounded_product(float a, float b) { return __fmul_rn(a, b); }
#else
template <class T>
CUR_INLINE T rounded_product(T a, T b) {
#if !defined(__x86_64__) || defined(__FMA__)
  volatile
#endif
      T product = a * b;
  return product;
}
#endif

// The C maths library, overloaded on precision.
namespace libm {

#define CUR_OVERLOAD(name)                                       \
  CUR_INLINE double name(double x) { return CUR_LIBM(name)(x); } \
  CUR_INLINE float name(float x) { return CUR_LIBM(name##f)(x); }
#define CUR_OVERLOAD2(name)                                                   \
  CUR_INLINE double name(double x, double y) { return CUR_LIBM(name)(x, y); } \
  CUR_INLINE float name(float x, float y) { return CUR_LIBM(name##f)(x, y); }

CUR_OVERLOAD(fabs) CUR_OVERLOAD(floor) CUR_OVERLOAD(ceil) CUR_OVERLOAD(trunc) CUR_OVERLOAD(rint)
CUR_OVERLOAD(sqrt) CUR_OVERLOAD(exp) CUR_OVERLOAD(expm1) CUR_OVERLOAD(logb)
CUR_OVERLOAD(log) CUR_OVERLOAD(log1p) CUR_OVERLOAD(log2) CUR_OVERLOAD(log10)
CUR_OVERLOAD(sin) CUR_OVERLOAD(cos) CUR_OVERLOAD(tan)
CUR_OVERLOAD(asin) CUR_OVERLOAD(acos) CUR_OVERLOAD(atan)
CUR_OVERLOAD(sinh) CUR_OVERLOAD(cosh) CUR_OVERLOAD(tanh)
CUR_OVERLOAD(asinh) CUR_OVERLOAD(acosh) CUR_OVERLOAD(atanh)
CUR_OVERLOAD(erf) CUR_OVERLOAD(erfc) CUR_OVERLOAD(lgamma) CUR_OVERLOAD(tgamma)
CUR_OVERLOAD2(pow) CUR_OVERLOAD2(fmod) CUR_OVERLOAD2(atan2)

#undef CUR_OVERLOAD
#undef CUR_OVERLOAD2

CUR_INLINE double fma(double a, double b, double c) { return CUR_LIBM(fma)(a, b, c); }
CUR_INLINE float fma(float a, float b, float c) { return CUR_LIBM(fmaf)(a, b, c); }

}  // namespace libm

CUR_INLINE double infinity() { return bit_cast<double>(0x7FF0000000000000ULL); }
CUR_INLINE double not_a_number() { return bit_cast<double>(0x7FF8000000000000ULL); }
CUR_INLINE bool bounded(double x) { return libm::fabs(x) <= 1.7976931348623157e308; }
CUR_INLINE bool bounded(float x) { return libm::fabs(x) <= 3.402823466e38f; }

// The element types of buffers, as X(name, C++ type). The names are those of src/rust/element.rs.
// The built-in kernels have an entry for each, which uses the overloads below.
#define CUR_NUMBER_TYPES(X) \
  X(int, int) X(float, float) X(double, double) X(int64, long long) X(logical, int)
#define CUR_ELEMENT_TYPES(X) CUR_NUMBER_TYPES(X) X(raw, unsigned char)

// R's NA in each storage type. In floating point it is a NaN that carries the number 1954.
template <class T>
CUR_INLINE T na_value();
template <>
CUR_INLINE int na_value<int>() { return -2147483647 - 1; }
template <>
CUR_INLINE long long na_value<long long>() { return -9223372036854775807LL - 1; }
template <>
CUR_INLINE float na_value<float>() { return bit_cast<float>(0x7FC007A2u); }
template <>
CUR_INLINE double na_value<double>() { return bit_cast<double>(0x7FF80000000007A2ULL); }

CUR_INLINE bool holds_na(int x) { return x == na_value<int>(); }
CUR_INLINE bool holds_na(long long x) { return x == na_value<long long>(); }
CUR_INLINE bool holds_na(float x) { return (bit_cast<unsigned>(x) & 0x7FBFFFFFu) == 0x7F8007A2u; }
CUR_INLINE bool holds_na(double x) {
  return x != x && static_cast<unsigned>(bit_cast<unsigned long long>(x)) == 1954u;
}

// Conversions to and from double that keep NA apart from NaN.
CUR_INLINE double widen(double x) { return x; }
template <class T>
CUR_INLINE double widen(T x) { return holds_na(x) ? na_value<double>() : static_cast<double>(x); }
template <class T>
CUR_INLINE T narrow(double x) {
  return sizeof(T) < sizeof(double) && holds_na(x) ? na_value<T>() : static_cast<T>(x);
}

// N neighbouring elements, which a GPU moves 16 bytes at a time.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) pack {
  T item[N];
};

}  // namespace cur

#endif
