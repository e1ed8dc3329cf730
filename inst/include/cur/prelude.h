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

// C++17 dropped this hint, which older kernels are full of.
#define register
