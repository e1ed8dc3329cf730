// Adds CUDA's vector types to signature.h. cur's own kernels have none, and are spared the time.
#pragma once

namespace cur_types {

// Memory that holds nothing but `Lane`s is described as one of them, with a capital letter.
template <class Lane> struct Packed : Is<Element<Lane>::kind - 'a' + 'A', sizeof(Lane)> {};

template <class T> struct Element<T*, false> : Packed<unsigned long long> {};

#define CUR_PACKED(name, Lane) template <> struct Element<name> : Packed<Lane> {};
#define CUR_VECTORS(name, Lane) \
  CUR_PACKED(name##1, Lane) CUR_PACKED(name##2, Lane) CUR_PACKED(name##3, Lane) CUR_PACKED(name##4, Lane)
#if __CUDACC_VER_MAJOR__ >= 13
#define CUR_WIDE_VECTORS(name, Lane) \
  CUR_VECTORS(name, Lane) CUR_PACKED(name##4_16a, Lane) CUR_PACKED(name##4_32a, Lane)
#else
#define CUR_WIDE_VECTORS CUR_VECTORS
#endif

CUR_VECTORS(char, signed char)
CUR_VECTORS(uchar, unsigned char)
CUR_VECTORS(short, short)
CUR_VECTORS(ushort, unsigned short)
CUR_VECTORS(int, int)
CUR_VECTORS(uint, unsigned)
CUR_VECTORS(float, float)
CUR_WIDE_VECTORS(long, long)
CUR_WIDE_VECTORS(ulong, unsigned long)
CUR_WIDE_VECTORS(longlong, long long)
CUR_WIDE_VECTORS(ulonglong, unsigned long long)
CUR_PACKED(double1, double)
template <> struct Element<double2> : Is<'Z', 8> {};  // which is also cuDoubleComplex
CUR_PACKED(double3, double)
CUR_PACKED(double4, double)
#if __CUDACC_VER_MAJOR__ >= 13
CUR_PACKED(double4_16a, double)
CUR_PACKED(double4_32a, double)
#endif
CUR_PACKED(char16_t, unsigned short)
CUR_PACKED(char32_t, unsigned)
CUR_PACKED(wchar_t, int)

#undef CUR_PACKED
#undef CUR_VECTORS
#undef CUR_WIDE_VECTORS

}  // namespace cur_types
