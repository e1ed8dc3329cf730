/* Allocations. A device address is a host address with a high bit set. */
#include "driver.h"

#define DEVICE_BIT (1ULL << 55)

typedef struct Allocation {
  Address start;
  size_t bytes;
  Context *owner;
  struct Allocation *next;
} Allocation;

static Allocation *allocations;

static char *on_host(Address address) { return (char *)(address & ~DEVICE_BIT); }

static Allocation *containing(Address address) {
  Allocation *found = allocations;
  while (found && address - found->start >= found->bytes) found = found->next;
  return found;
}

int is_on_card(Address address) { return (address & DEVICE_BIT) != 0; }

int is_pageable(Address address) { return !is_on_card(address) && !containing(address); }

char *resolve(Address address, size_t bytes, const Context *user) {
  if (is_pageable(address)) return user ? NULL : on_host(address);
  Allocation *found = containing(address);
  if (!found || bytes > found->start + found->bytes - address) return NULL;
  return user && is_on_card(address) && found->owner != user ? NULL : on_host(address);
}

static int allocate(Address *address, size_t bytes, Address tag) {
  void *memory;
  if (bytes == 0) return INVALID_VALUE;
  if (posix_memalign(&memory, 256, bytes) != 0) return OUT_OF_MEMORY;
  /* Fresh memory is not zero. Touching only its start keeps large allocations cheap. */
  memset(memory, 0xa5, bytes < 4096 ? bytes : 4096);
  Allocation *added = malloc(sizeof *added);
  *added = (Allocation){(Address)memory | tag, bytes, current(), allocations};
  allocations = added;
  if (tag) current()->used += bytes;
  *address = added->start;
  return SUCCESS;
}

static int release(Address address) {
  finish_all_streams();
  Allocation **link = &allocations;
  while (*link && (*link)->start != address) link = &(*link)->next;
  /* cur ignores the status of a release, so a double free has to be louder than that. */
  if (!*link) abort();
  Allocation *removed = *link;
  *link = removed->next;
  if (is_on_card(address)) removed->owner->used -= removed->bytes;
  free(on_host(address));
  free(removed);
  return SUCCESS;
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
  ENTER();
  *available = CARD_MEMORY - current()->used;
  *total = CARD_MEMORY;
  return SUCCESS;
}

int cuMemAlloc_v2(Address *address, size_t bytes) {
  ENTER();
  if (bytes > CARD_MEMORY - current()->used) return OUT_OF_MEMORY;
  return allocate(address, bytes, DEVICE_BIT);
}

int cuMemHostAlloc(Address *address, size_t bytes, unsigned flags) {
  ENTER();
  return flags > 7 ? INVALID_VALUE : allocate(address, bytes, 0);
}

int cuMemFree_v2(Address address) {
  ENTER();
  return is_on_card(address) ? release(address) : INVALID_VALUE;
}

int cuMemFreeHost(Address address) {
  ENTER();
  return is_on_card(address) ? INVALID_VALUE : release(address);
}
