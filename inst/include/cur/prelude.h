// What nvcc gives a kernel without being asked. It precedes every source that cur compiles.
#pragma once

#ifdef CUR_CPU
#include "cpu/language.h"
#include "cpu/vectors.h"
#include "cpu/maths.h"
#include "cpu/intrinsics.h"
#include "cpu/atomics.h"
#include "cpu/barriers.h"
#include "cpu/launch.h"
#endif

#include <float.h>
#include <limits.h>
#include <cur/math-macros.h>
#ifndef CUR_OWN_STDINT
#include <stdint.h>
#endif

#include "signature.h"

// An #if takes a missing macro for 0, and so would find that the order is big-endian.
#ifndef __BYTE_ORDER__
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __FLOAT_WORD_ORDER__ __BYTE_ORDER__
#endif

// C++17 dropped this hint, which older kernels are full of.
#define register
