#pragma once

#ifndef offsetof
#ifdef CUR_CPU
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)&((type*)0)->member)
#endif
#endif
