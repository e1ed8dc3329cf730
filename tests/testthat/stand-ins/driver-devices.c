/* Starting up, numbering the cards, and contexts. A CUdevice is the card's place on the bus. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "driver.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t starter;
static int visible[MAX_CARDS], visible_count;
static Context contexts[MAX_CARDS];
static __thread Context *stack[16];
static __thread int depth;

static int enumerate(int cards[MAX_CARDS]) {
  const char *order = getenv("CUDA_DEVICE_ORDER");
  int by_bus = order && strcmp(order, "PCI_BUS_ID") == 0, count = 0;
  for (int last = 0; last <= 1; last++) {
    for (int card = 0; card < card_count(); card++) {
      int goes_last = !by_bus && card_is("STAND_IN_SMALL", card);
      if (goes_last == last && !card_is("STAND_IN_LOST", card)) cards[count++] = card;
    }
  }
  return count;
}

static int find_card(const char *entry, const int *cards, int count) {
  for (int i = 0; i < count; i++) {
    char uuid[41], index[16];
    card_uuid(cards[i], uuid);
    if (entry[0] == 'M' && card_is("STAND_IN_MIG", cards[i])) {
      write_uuid("MIG", PARTITION_UUID_BYTE, uuid);
    }
    sprintf(index, "%d", i);
    if (strcmp(entry, index) == 0 || strncmp(entry, uuid, strlen(entry)) == 0) return cards[i];
  }
  return -1;
}

static void choose_visible_cards(void) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  if (!list) {
    visible_count = enumerate(visible);
    return;
  }
  int cards[MAX_CARDS], count = enumerate(cards);
  char *entries = strdup(list);
  for (char *entry = strtok(entries, ","); entry; entry = strtok(NULL, ",")) {
    int card = find_card(entry, cards, count);
    if (card < 0 || visible_count == MAX_CARDS) break;
    visible[visible_count++] = card;
  }
  free(entries);
}

int cuInit(unsigned flags) {
  int status = flags ? INVALID_VALUE : setting("STAND_IN_INIT_STATUS", SUCCESS);
  if (status != SUCCESS) return status;
  if (!starter) {
    starter = getpid();
    setenv("STAND_IN_STARTED", "1", 1);
    choose_visible_cards();
  }
  if (starter != getpid()) return NOT_INITIALIZED;
  return visible_count ? SUCCESS : NO_DEVICE;
}

int cuDriverGetVersion(int *version) {
#ifdef OLD_DRIVER
  *version = 11020;
#else
  *version = setting("STAND_IN_VERSION", 12050);
#endif
  return SUCCESS;
}

int cuGetErrorName(int status, const char **name) {
  switch (status) {
    case OUT_OF_MEMORY: *name = "CUDA_ERROR_OUT_OF_MEMORY"; break;
    case DEVICE_UNAVAILABLE: *name = "CUDA_ERROR_DEVICE_UNAVAILABLE"; break;
    case ILLEGAL_ADDRESS: *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; break;
    case SYSTEM_DRIVER_MISMATCH: *name = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"; break;
    default: *name = NULL;
  }
  return *name ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGetCount(int *count) {
  *count = visible_count;
  return starter == getpid() ? SUCCESS : NOT_INITIALIZED;
}

int cuDeviceGet(int *card, int ordinal) {
  if (starter != getpid()) return NOT_INITIALIZED;
  if (ordinal < 0 || ordinal >= visible_count) return INVALID_DEVICE;
  *card = visible[ordinal];
  return SUCCESS;
}

int cuDeviceGetName(char *name, int size, int card) {
  snprintf(name, size, "%s", card_name(card));
  return SUCCESS;
}

int cuDeviceGetUuid(unsigned char *uuid, int card) {
  memset(uuid, card_uuid_byte(card), 16);
  return SUCCESS;
}

#ifndef OLD_DRIVER
int cuDeviceGetUuid_v2(unsigned char *uuid, int card) {
  memset(uuid, card_is("STAND_IN_MIG", card) ? PARTITION_UUID_BYTE : card_uuid_byte(card), 16);
  return SUCCESS;
}
#endif

int cuDeviceTotalMem_v2(size_t *bytes, int card) {
  *bytes = CARD_MEMORY;
  return card < card_count() ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
  switch (attribute) {
    case 1: case 2: case 3: *value = 1024; break; /* threads in a block, and along x and y */
    case 4: *value = 64; break;                   /* along z */
    case 5: *value = 2147483647; break;           /* blocks along x */
    case 6: case 7: *value = 65535; break;        /* along y and z */
    case 8: case 97: *value = 49152; break;       /* shared memory */
    case 10: *value = 32; break;                  /* warp size */
    case 16: *value = MULTIPROCESSORS; break;
    case 18: *value = card_is("STAND_IN_INTEGRATED", card); break;
    case 33: *value = card_bus(card); break;
    case 39: *value = resident_threads(); break;
    case 75: *value = card_arch() / 10; break;    /* compute capability */
    case 76: *value = card_arch() % 10; break;
    default: *value = 0;
  }
  return SUCCESS;
}

int cuDevicePrimaryCtxRetain(Context **context, int card) {
  if (starter != getpid()) return NOT_INITIALIZED;
  if (card_is("STAND_IN_BUSY", card)) return DEVICE_UNAVAILABLE;
  if (card_is("STAND_IN_FATAL", card)) raise(SIGKILL);
  setenv("STAND_IN_OPENED", "1", 1);
  contexts[card].card = card;
  *context = &contexts[card];
  return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int card) {
  return card < card_count() ? SUCCESS : INVALID_DEVICE;
}

int cuCtxPushCurrent_v2(Context *context) {
  if (depth == sizeof stack / sizeof *stack) return INVALID_CONTEXT;
  stack[depth++] = context;
  return SUCCESS;
}

int cuCtxPopCurrent_v2(Context **context) {
  if (depth == 0) return INVALID_CONTEXT;
  *context = stack[--depth];
  return SUCCESS;
}

Context *current(void) { return stack[depth - 1]; }

int enter(void) {
  pthread_mutex_lock(&lock);
  if (starter != getpid()) return NOT_INITIALIZED;
  return depth == 0 ? INVALID_CONTEXT : current()->fault;
}

void leave(int *status) {
  (void)status;
  pthread_mutex_unlock(&lock);
}
