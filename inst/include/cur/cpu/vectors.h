// float2, int4 and their kin, with CUDA's alignment.
#pragma once

#define CUR_VECTOR3(name, T) struct name##3 { T x, y, z; };
#define CUR_VECTORS(name, T)                                                    \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; }                            \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define CUR_ALL_VECTORS(name, T) CUR_VECTOR3(name, T) CUR_VECTORS(name, T)

CUR_ALL_VECTORS(char, signed char)
CUR_ALL_VECTORS(uchar, unsigned char)
CUR_ALL_VECTORS(short, short)
CUR_ALL_VECTORS(ushort, unsigned short)
CUR_ALL_VECTORS(int, int)
CUR_VECTORS(uint, unsigned)
CUR_ALL_VECTORS(long, long)
CUR_ALL_VECTORS(ulong, unsigned long)
CUR_ALL_VECTORS(longlong, long long)
CUR_ALL_VECTORS(ulonglong, unsigned long long)
CUR_ALL_VECTORS(float, float)
CUR_ALL_VECTORS(double, double)

#undef CUR_VECTOR3
#undef CUR_VECTORS
#undef CUR_ALL_VECTORS
