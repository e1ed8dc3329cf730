// CUDA's intrinsics that have an exact counterpart on a CPU, and the fast approximations,
// which are given at full accuracy. Those with a directed rounding mode are left out.
#pragma once

namespace cur_cpu {

template <class To, class From> To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From), "the types differ in size");
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// A GPU's conversions clamp. What NaN gives depends on the types, so the caller says.
template <class To> To clamp_to(double x, To lowest, To highest, To for_nan) {
  return x != x ? for_nan : x <= double(lowest) ? lowest : x >= double(highest) ? highest : To(x);
}

}  // namespace cur_cpu

inline int __float_as_int(float x) { return cur_cpu::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return cur_cpu::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return cur_cpu::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return cur_cpu::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return cur_cpu::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return cur_cpu::bits_as<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return cur_cpu::bits_as<double>((unsigned long long)high << 32 | unsigned(low));
}

#define CUR_TO_INT(mode, whole)                                                      \
  inline int __float2int_##mode(float x) {                                           \
    return cur_cpu::clamp_to(whole(x), -__INT_MAX__ - 1, __INT_MAX__, 0);                \
  }                                                                                  \
  inline unsigned __float2uint_##mode(float x) {                                     \
    return cur_cpu::clamp_to(whole(x), 0u, ~0u, 0u);                                 \
  }                                                                                  \
  inline long long __double2ll_##mode(double x) {                                    \
    const long long most = __LONG_LONG_MAX__;                                        \
    return cur_cpu::clamp_to(whole(x), -most - 1, most, -most - 1);                  \
  }                                                                                  \
  inline long long __float2ll_##mode(float x) { return __double2ll_##mode(x); }      \
  inline int __double2int_##mode(double x) {                                         \
    return cur_cpu::clamp_to(whole(x), -__INT_MAX__ - 1, __INT_MAX__, -__INT_MAX__ - 1); \
  }
CUR_TO_INT(rn, rint) CUR_TO_INT(rz, trunc) CUR_TO_INT(rd, floor) CUR_TO_INT(ru, ceil)
#undef CUR_TO_INT

inline float __int2float_rn(int x) { return float(x); }
inline float __uint2float_rn(unsigned x) { return float(x); }
inline float __ll2float_rn(long long x) { return float(x); }
inline float __ull2float_rn(unsigned long long x) { return float(x); }
inline float __double2float_rn(double x) { return float(x); }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
inline double __ll2double_rn(long long x) { return double(x); }
inline double __ull2double_rn(unsigned long long x) { return double(x); }

#define CUR_ROUNDED(prefix, T)                            \
  inline T __##prefix##add_rn(T x, T y) { return x + y; } \
  inline T __##prefix##sub_rn(T x, T y) { return x - y; } \
  inline T __##prefix##mul_rn(T x, T y) { return x * y; } \
  inline T __##prefix##div_rn(T x, T y) { return x / y; } \
  inline T __##prefix##rcp_rn(T x) { return 1 / x; }      \
  inline T __##prefix##sqrt_rn(T x) { return sqrt(x); }
CUR_ROUNDED(f, float) CUR_ROUNDED(d, double)
#undef CUR_ROUNDED

inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x << 8 >> 8) * (y << 8 >> 8); }
inline int __mulhi(int x, int y) { return (long long)x * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}

inline unsigned __sad(int x, int y, unsigned sum) { return sum + max(x, y) - min(x, y); }
inline unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + max(x, y) - min(x, y); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return ((unsigned long long)high << 32 | low) << (by & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return ((unsigned long long)high << 32 | low) >> (by & 31);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned chosen = 0;
  for (int i = 0; i < 4; i++) chosen |= (bytes >> 8 * (choices >> 4 * i & 7) & 255) << 8 * i;
  return chosen;
}

// A CPU has no use for the hints to a GPU's caches.
#define CUR_LOAD(hint) template <class T> T __ld##hint(const T* address) { return *address; }
#define CUR_STORE(hint) \
  template <class T, class U> void __st##hint(T* address, U value) { *address = value; }
CUR_LOAD(g) CUR_LOAD(ca) CUR_LOAD(cg) CUR_LOAD(cs) CUR_LOAD(lu)
CUR_STORE(wb) CUR_STORE(cg) CUR_STORE(cs) CUR_STORE(wt)
#undef CUR_LOAD
#undef CUR_STORE
