// CUDA's keywords and built-in variables, for a host C++ compiler.
// No system header is read: that keeps compiling quick, and names the same as under NVRTC.
#pragma once

// __global__, __device__, __constant__, __managed__, __shared__ and __launch_bounds__ are left for
// R to find after preprocessing (R/compile-cpu.R).
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __builtin_assume(condition) ((void)0)
#define NULL __null

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

extern "C" {
int printf(const char*, ...);
void* malloc(size_t) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}

struct uint3 { unsigned x, y, z; };

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

static __thread uint3 threadIdx, blockIdx;
static __thread dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace cur_cpu {

// The C library's, under names that a kernel will not want.
struct alignas(16) Context { long registers[64]; };
int save_context(Context*) __asm__("_setjmp") __attribute__((returns_twice));
[[noreturn]] void restore_context(Context*, int) __asm__("_longjmp");
void* resize(void*, size_t) __asm__("realloc");
int flush(void*) __asm__("fflush");
int give_way() __asm__("sched_yield");

// Where the runtime finds a module's variable.
struct Variable { const volatile void* address; size_t bytes; };

// What the entry point returns to the runtime.
enum Status { finished = 0, trapped = 1, unsupported = 2 };

static __thread Context launch_context;

[[noreturn]] inline void abandon(Status status) { restore_context(&launch_context, status); }

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  printf("%s:%d: assertion `%s` failed\n", file, line, condition);
  abandon(trapped);
}

// `extern __shared__ T name[]` is rewritten as a pointer initialised from one of these.
struct DynamicShared {
  static constexpr unsigned capacity = 256 * 1024;

  static void* address() {
    alignas(128) static __thread char bytes[capacity];
    return bytes;
  }
  template <class T> operator T*() const { return static_cast<T*>(address()); }
};

}  // namespace cur_cpu

[[noreturn]] inline void __trap() { cur_cpu::abandon(cur_cpu::trapped); }

#include <assert.h>
