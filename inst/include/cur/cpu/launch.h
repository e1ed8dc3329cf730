// The loops over blocks and threads that a GPU does in hardware.
#pragma once
#include "barriers.h"

// Filled in by the runtime. args[i] points at the bytes of parameter i.
struct cur_launch {
  void** args;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  unsigned long long* progress;  // in a cooperative launch: see sync_grid()
};

namespace cur_cpu {

// `Values` grows by one argument at a time, until it matches the kernel's parameters.
template <class... Rest> struct Unpack {
  template <class Then, class... Values> static void into(Then then, void**, Values... values) {
    then(values...);
  }
};

template <class First, class... Rest> struct Unpack<First, Rest...> {
  template <class Then, class... Values>
  static void into(Then then, void** arguments, Values... values) {
    alignas(First) char bytes[sizeof(First)];
    __builtin_memcpy(bytes, *arguments, sizeof bytes);
    Unpack<Rest...>::into(then, arguments + 1, values..., *reinterpret_cast<First*>(bytes));
  }
};

template <class Then, class... A> void with_arguments(void (*)(A...), void** arguments, Then then) {
  Unpack<A...>::into(then, arguments);
}

// The room that a GPU gives a kernel's parameters, each at its own alignment.
template <class... A> constexpr size_t parameter_bytes(void (*)(A...)) {
  size_t bytes = 0;
  ((bytes = (bytes + alignof(A) - 1) / alignof(A) * alignof(A) + sizeof(A)), ...);
  return bytes;
}

// The largest block under __launch_bounds__ with these arguments. 0 is no bound.
constexpr long long most_threads(long long bound = 0, long long = 0, long long = 0) {
  return bound > 0 && bound < 1024 ? bound : 1024;
}

// Threads that never wait for one another run as a plain loop, into which the kernel is inlined.
template <class Kernel, Kernel kernel> void run_independent_threads(void** arguments) {
  with_arguments(kernel, arguments, [](auto... values) {
    const dim3 size = blockDim;
    for (unsigned z = 0; z < size.z; z++)
      for (unsigned y = 0; y < size.y; y++)
        for (unsigned x = 0; x < size.x; x++) {
          threadIdx = {x, y, z};
          kernel(values...);
        }
  });
}

template <class Kernel, Kernel kernel> void run_cooperating_threads(void** arguments) {
  block.run([](void** arguments) { with_arguments(kernel, arguments, kernel); }, arguments);
}

template <void (*run_block)(void**)>
__attribute__((noinline)) void run_blocks(const cur_launch* launch, unsigned long long first,
                                          unsigned long long end) {
  const dim3 grid(launch->grid[0], launch->grid[1], launch->grid[2]);
  gridDim = grid;
  blockDim = dim3(launch->block[0], launch->block[1], launch->block[2]);
  uint3 index = {unsigned(first % grid.x), unsigned(first / grid.x % grid.y),
                 unsigned(first / grid.x / grid.y)};
  for (; first < end; first++) {
    blockIdx = index;
    run_block(launch->args);
    if (++index.x < grid.x) continue;
    index.x = 0;
    if (++index.y < grid.y) continue;
    index.y = 0;
    index.z++;
  }
}

template <void (*run_block)(void**), bool prints>
int enter(const cur_launch* launch, unsigned long long first, unsigned long long end) {
  if (launch->shared_bytes > DynamicShared::capacity) return unsupported;
  grid_progress = launch->progress;
  int status = save_context(&launch_context);
  if (status == finished) run_blocks<run_block>(launch, first, end);
  block.release_memory();
  if (prints || status == trapped) flush(nullptr);
  return status;
}

}  // namespace cur_cpu
