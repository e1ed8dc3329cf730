// The part of R's headers that a kernel can use.
#pragma once
#include <math.h>

#ifndef STRICT_R_HEADERS
#define PI M_PI
#endif

#undef FALSE
#undef TRUE
typedef enum { FALSE, TRUE } Rboolean;
typedef struct { double r, i; } Rcomplex;
typedef unsigned char Rbyte;
typedef int R_len_t;
typedef long R_xlen_t;

#define NA_INTEGER (-2147483647 - 1)
#define NA_LOGICAL NA_INTEGER
// R's NA is the NaN whose low word is 1954.
#define NA_REAL __longlong_as_double(0x7ff80000000007a2LL)
#define R_NaN ((double)NAN)
#define R_PosInf HUGE_VAL
#define R_NegInf (-HUGE_VAL)

__device__ inline bool R_IsNA(double x) { return isnan(x) && __double2loint(x) == 1954; }
__device__ inline bool R_IsNaN(double x) { return isnan(x) && !R_IsNA(x); }
#define ISNA(x) R_IsNA(x)
#define ISNAN(x) isnan((double)(x))
#define R_FINITE(x) isfinite((double)(x))
