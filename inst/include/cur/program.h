// What the host's headers would have given the device code of a whole program.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <cur/extremes.h>
#include <cur/host-types.h>
#ifndef CUR_OWN_STDINT
#include <cstdint>
#endif

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef long off_t;
typedef unsigned char u_char;
typedef unsigned int u_int;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned int u_int32_t;
typedef unsigned long u_int64_t;

// A struct that the host and its kernels share may hold these.
typedef struct _IO_FILE FILE;
typedef struct cublasContext* cublasHandle_t;
typedef struct curandGenerator_st* curandGenerator_t;

#ifdef CUR_CPU
#define __CUDACC__ 1
typedef enum cudaError { cudaSuccess } cudaError_t;
struct cudaExtent { size_t width, height, depth; };
struct cudaPitchedPtr { void* ptr; size_t pitch, xsize, ysize; };
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
#endif
#define MAXFLOAT FLT_MAX
#define CLOCKS_PER_SEC 1000000L

#define __LITTLE_ENDIAN __ORDER_LITTLE_ENDIAN__
#define __BIG_ENDIAN __ORDER_BIG_ENDIAN__
#define __PDP_ENDIAN __ORDER_PDP_ENDIAN__
#define __BYTE_ORDER __BYTE_ORDER__
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define PDP_ENDIAN __PDP_ENDIAN
#define BYTE_ORDER __BYTE_ORDER

// Stands for __GNUC__ under NVRTC: see R/compile-guesses.R.
#define CUR_GNUC 12
#ifndef __LP64__
#define __LP64__ 1
#endif
#ifndef __NVCC__
#define __NVCC__ 1
#endif
#ifndef __linux__
#define __linux__ 1
#define __unix__ 1
#endif

#ifdef __CUDACC_VER_MAJOR__
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#else
#define CUDA_VERSION 12000
#endif
#ifndef CUDART_VERSION
#define CUDART_VERSION CUDA_VERSION
#endif

// NVRTC has none, and the CPU device's would not count the uses in host code.
#undef __COUNTER__
