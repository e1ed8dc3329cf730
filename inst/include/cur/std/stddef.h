#pragma once

struct alignas(16) max_align_t { char bytes[32]; };

#ifndef offsetof
#ifdef CUR_CPU
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)&((type*)0)->member)
#endif
#endif
