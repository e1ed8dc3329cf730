/* The imaginary machine that the stand-in driver and NVML both describe. The environment sets it
 * up; a card is named by its place on the bus, from 0.
 *
 *   STAND_IN_CARDS        how many cards there are (1)
 *   STAND_IN_ARCH         their compute capability, times ten (80)
 *   STAND_IN_RESIDENT     the threads that one of their multiprocessors holds (2048)
 *   STAND_IN_SMALL        a card of a slower model, which CUDA therefore counts last
 *   STAND_IN_LOST         a card that has fallen off the bus
 *   STAND_IN_MUTE         a card whose sensors do not answer
 *   STAND_IN_BUSY         a card that refuses to open a context
 *   STAND_IN_SLOW         a card on a narrow link
 *   STAND_IN_IDLE         a card at rest, whose link has dropped to the first generation
 *   STAND_IN_OLD_LINK     a card under full load, whose link is a generation down
 *   STAND_IN_ECC          a card that has had memory errors
 *   STAND_IN_HOT          a card that its hardware has slowed down
 *   STAND_IN_FATAL        a card that kills the process which opens it
 *   STAND_IN_MIG          a partitioned card
 *   STAND_IN_INTEGRATED   a card that shares the host's memory
 *   STAND_IN_WSL          1 to withhold what WSL withholds
 *   STAND_IN_PID          a process that is using the last card
 *   STAND_IN_LIST_STATUS  what NVML returns for a list of computing processes
 *   STAND_IN_FAULTY       the name of a kernel that faults
 *   STAND_IN_EMPTY        the name of a kernel that does nothing
 *   STAND_IN_STUCK        1 while no stream or event is to be ready
 *   STAND_IN_VERSION      the CUDA version that the driver supports (12050)
 *   STAND_IN_INIT_STATUS  what cuInit returns
 *   STAND_IN_NVML_STATUS  what nvmlInit returns
 *   STAND_IN_SYNC_STATUS  what each wait for a stream or a context returns
 *
 * The driver reports back by setting STAND_IN_STARTED and STAND_IN_OPENED, and STAND_IN_BLOCKS to
 * the blocks on a multiprocessor that the last PTX asked for.
 */
#ifndef STAND_IN_NODE_H
#define STAND_IN_NODE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CARDS 16
#define MIB (1024ULL * 1024)
#define CARD_MEMORY (1024 * MIB)

static inline int setting(const char *name, int otherwise) {
  const char *text = getenv(name);
  return text && *text ? atoi(text) : otherwise;
}

static inline int card_count(void) { return setting("STAND_IN_CARDS", 1); }

static inline int card_is(const char *role, int card) { return setting(role, -1) == card; }

static inline const char *card_name(int card) {
  return card_is("STAND_IN_SMALL", card) ? "Stand-in Small" : "Stand-in Large";
}

static inline int card_arch(void) { return setting("STAND_IN_ARCH", 80); }

static inline int resident_threads(void) { return setting("STAND_IN_RESIDENT", 2048); }

static inline int card_bus(int card) { return 0x10 + card; }

/* Card 3 is GPU-a3a3a3a3-a3a3-a3a3-a3a3-a3a3a3a3a3a3. */
static inline unsigned char card_uuid_byte(int card) { return 0xa0 + card; }

/* A partitioned card has one partition, MIG-11111111-1111-1111-1111-111111111111. */
#define PARTITION_UUID_BYTE 0x11

static inline void write_uuid(const char *prefix, unsigned char byte, char text[41]) {
  text += sprintf(text, "%s", prefix);
  for (int i = 0; i < 16; i++) {
    int starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += sprintf(text, starts_group ? "-%02x" : "%02x", byte);
  }
}

static inline void card_uuid(int card, char text[41]) {
  write_uuid("GPU", card_uuid_byte(card), text);
}

#endif
