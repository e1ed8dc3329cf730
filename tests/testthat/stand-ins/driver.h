/* A stand-in for libcuda.so.1 over host memory, made of the driver-*.c files. See node.h for its
 * settings. With -DOLD_DRIVER it lacks what CUDA 11.4 added.
 *
 * It is strict where a real driver would hide a mistake: work runs only when something waits for
 * it, the host cannot dereference a device address, and every range and context is checked.
 */
#ifndef STAND_IN_DRIVER_H
#define STAND_IN_DRIVER_H

#include <stdint.h>

#include "node.h"

enum {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  NOT_INITIALIZED = 3,
  DEVICE_UNAVAILABLE = 46,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
  INVALID_CONTEXT = 201,
  INVALID_PTX = 218,
  UNSUPPORTED_PTX_VERSION = 222,
  INVALID_HANDLE = 400,
  NOT_READY = 600,
  ILLEGAL_ADDRESS = 700,
  COOPERATIVE_LAUNCH_TOO_LARGE = 720,
  NOT_SUPPORTED = 801,
  SYSTEM_DRIVER_MISMATCH = 803
};

typedef uint64_t Address;

typedef struct {
  int card;
  /* Sticky, as a real fault is. */
  int fault;
  size_t used;
} Context;

typedef struct Kernel {
  Context *context;
  char name[128];
  /* A module's kernels are listed from it, and it has one variable. */
  struct Kernel *next;
  Address variable;
} Kernel;

#define KERNEL_WORDS 6

/* Begins a call that needs a context: takes the one lock until the function returns. */
#define ENTER()                                                 \
  __attribute__((cleanup(leave))) int entry_status = enter();   \
  if (entry_status != SUCCESS) return entry_status

#define MULTIPROCESSORS 4
#define BLOCKS_PER_MULTIPROCESSOR 3

int cuDriverGetVersion(int *version);
int cuMemAlloc_v2(Address *address, size_t bytes);
int cuMemFree_v2(Address address);

int enter(void);
void leave(int *status);
Context *current(void);

/* Where the host can reach a range, or NULL if it is out of bounds. A `user` can reach pinned
 * memory and its own. Without one, as for a copy, any memory will do. */
char *resolve(Address address, size_t bytes, const Context *user);
int is_pageable(Address address);
int is_on_card(Address address);

void finish_all_streams(void);

int read_arguments(const Kernel *kernel, void **arguments, uint64_t words[KERNEL_WORDS]);
int run_kernel(const Kernel *kernel, const uint64_t words[KERNEL_WORDS]);

#endif
