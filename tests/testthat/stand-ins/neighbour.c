/* Another library that shares the first card's primary context, as torch does. Called by .C(). */
#include <dlfcn.h>
#include <stddef.h>

typedef unsigned long long Address;
#define CALL(name, types, ...) \
  ((int(*) types)dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(__VA_ARGS__)

static void *context, *stream;
static Address memory;

static int copy(Address to, Address from) {
  return CALL("cuMemcpyAsync", (Address, Address, size_t, void *), to, from, sizeof(int), stream) ||
         CALL("cuStreamSynchronize", (void *), stream);
}

/* Stores `value` on the card, and leaves its own context current. */
void neighbour_store(int *value, int *status) {
  *status = CALL("cuInit", (unsigned), 0);
  *status |= CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
  *status |= CALL("cuCtxPushCurrent_v2", (void *), context);
  *status |= CALL("cuStreamCreate", (void **, unsigned), &stream, 0);
  *status |= CALL("cuMemAlloc_v2", (Address *, size_t), &memory, sizeof(int));
  *status |= copy(memory, (Address)value);
}

/* Reads it back. The status is 0 only if that context, and no other, was left current. */
void neighbour_load(int *value, int *status) {
  void *current = NULL;
  *status = copy((Address)value, memory);
  *status |= CALL("cuCtxPopCurrent_v2", (void **), &current);
  *status |= current != context;
  *status |= CALL("cuCtxPopCurrent_v2", (void **), &current) == 0 && current;
}
