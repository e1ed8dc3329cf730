/* A stand-in for libnvidia-ml.so.1. Each reading depends on the card, so that a test can tell
 * whose it is. See node.h for the settings. */
#include <stdint.h>

#include "node.h"

enum { OK, INVALID_ARGUMENT = 2, NOT_SUPPORTED, NO_PERMISSION, NOT_FOUND = 6, TOO_SMALL, LOST = 15 };

typedef struct {
  unsigned version;
  unsigned long long total, reserved, free, used;
} Memory;

typedef struct {
  unsigned gpu, memory;
} Utilization;

typedef struct {
  unsigned pid;
  unsigned long long memory_used;
  unsigned gpu_instance, compute_instance;
} Process;

typedef struct {
  char legacy_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char id[32];
} Pci;

/* A handle is the card's number plus one. */
typedef uintptr_t Handle;

#define PARTITION_HANDLE 1000

static int card_of(Handle handle) { return (int)handle - 1; }

static int copy_text(char *out, unsigned size, const char *text) {
  return (unsigned)snprintf(out, size, "%s", text) < size ? OK : TOO_SMALL;
}

static int read_sensor(Handle handle, unsigned *out, unsigned value) {
  if (card_is("STAND_IN_MUTE", card_of(handle))) return LOST;
  *out = value;
  return OK;
}

int nvmlInit_v2(void) { return setting("STAND_IN_NVML_STATUS", OK); }

int nvmlShutdown(void) { return OK; }

int nvmlSystemGetDriverVersion(char *out, unsigned size) { return copy_text(out, size, "555.55"); }

int nvmlSystemGetNVMLVersion(char *out, unsigned size) { return copy_text(out, size, "12.555.55"); }

int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = card_count();
  return OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned card, Handle *handle) {
  if ((int)card >= card_count()) return INVALID_ARGUMENT;
  if (card_is("STAND_IN_LOST", card)) return LOST;
  *handle = card + 1;
  return OK;
}

int nvmlDeviceGetName(Handle handle, char *out, unsigned size) {
  return copy_text(out, size, card_name(card_of(handle)));
}

int nvmlDeviceGetUUID(Handle handle, char *out, unsigned size) {
  char uuid[41];
  if (handle == PARTITION_HANDLE) write_uuid("MIG", PARTITION_UUID_BYTE, uuid);
  else card_uuid(card_of(handle), uuid);
  return copy_text(out, size, uuid);
}

int nvmlDeviceGetPciInfo_v3(Handle handle, Pci *pci) {
  *pci = (Pci){.bus = card_bus(card_of(handle))};
  sprintf(pci->id, "00000000:%02X:00.0", pci->bus);
  return OK;
}

int nvmlDeviceGetMigMode(Handle handle, unsigned *current, unsigned *pending) {
  *current = *pending = card_is("STAND_IN_MIG", card_of(handle));
  return OK;
}

int nvmlDeviceGetMaxMigDeviceCount(Handle handle, unsigned *count) {
  *count = card_is("STAND_IN_MIG", card_of(handle)) ? 7 : 0;
  return OK;
}

int nvmlDeviceGetMigDeviceHandleByIndex(Handle handle, unsigned place, Handle *partition) {
  if (!card_is("STAND_IN_MIG", card_of(handle)) || place != 2) return NOT_FOUND;
  *partition = PARTITION_HANDLE;
  return OK;
}

int nvmlDeviceGetMemoryInfo_v2(Handle handle, Memory *memory) {
  int card = card_of(handle);
  if (card_is("STAND_IN_MUTE", card)) return LOST;
  if (card_is("STAND_IN_MIG", card)) return NO_PERMISSION;
  memory->total = CARD_MEMORY;
  memory->used = (100 + card) * MIB;
  memory->free = memory->total - memory->used;
  return OK;
}

int nvmlDeviceGetUtilizationRates(Handle handle, Utilization *out) {
  if (card_is("STAND_IN_MIG", card_of(handle)) || setting("STAND_IN_WSL", 0)) return NOT_SUPPORTED;
  if (card_is("STAND_IN_IDLE", card_of(handle))) return read_sensor(handle, &out->gpu, 0);
  if (card_is("STAND_IN_OLD_LINK", card_of(handle))) return read_sensor(handle, &out->gpu, 100);
  return read_sensor(handle, &out->gpu, 10 + card_of(handle));
}

int nvmlDeviceGetTemperature(Handle handle, int sensor, unsigned *celsius) {
  return sensor == 0 ? read_sensor(handle, celsius, 40 + card_of(handle)) : INVALID_ARGUMENT;
}

int nvmlDeviceGetPowerUsage(Handle handle, unsigned *milliwatts) {
  return read_sensor(handle, milliwatts, 70500 + 1000 * card_of(handle));
}

int nvmlDeviceGetEnforcedPowerLimit(Handle handle, unsigned *milliwatts) {
  return read_sensor(handle, milliwatts, 300000);
}

/* An integrated card has no link. */
static int read_link(Handle handle, unsigned *out, unsigned value) {
  if (card_is("STAND_IN_INTEGRATED", card_of(handle))) return NOT_SUPPORTED;
  return read_sensor(handle, out, setting("STAND_IN_WSL", 0) ? 0 : value);
}

int nvmlDeviceGetCurrPcieLinkGeneration(Handle handle, unsigned *generation) {
  if (card_is("STAND_IN_IDLE", card_of(handle))) return read_link(handle, generation, 1);
  return read_link(handle, generation, card_is("STAND_IN_OLD_LINK", card_of(handle)) ? 3 : 4);
}

int nvmlDeviceGetMaxPcieLinkGeneration(Handle handle, unsigned *generation) {
  return read_link(handle, generation, 4);
}

int nvmlDeviceGetCurrPcieLinkWidth(Handle handle, unsigned *lanes) {
  return read_link(handle, lanes, card_is("STAND_IN_SLOW", card_of(handle)) ? 4 : 16);
}

int nvmlDeviceGetMaxPcieLinkWidth(Handle handle, unsigned *lanes) {
  return read_link(handle, lanes, 16);
}

/* Every card has had errors in its lifetime. The small model has no ECC. */
int nvmlDeviceGetTotalEccErrors(Handle handle, int uncorrected, int lifetime,
                                unsigned long long *count) {
  int card = card_of(handle);
  if (card_is("STAND_IN_MUTE", card)) return LOST;
  if (card_is("STAND_IN_SMALL", card)) return NOT_SUPPORTED;
  *count = lifetime ? 7 : 0;
  if (card_is("STAND_IN_ECC", card)) *count += uncorrected ? 1 : 5000000000ULL;
  return OK;
}

/* The hot card also gives a reason that no driver has yet. */
int nvmlDeviceGetCurrentClocksThrottleReasons(Handle handle, unsigned long long *reasons) {
  enum { IDLE = 0x1, POWER_CAP = 0x4, SLOWDOWN = 0x8, THERMAL_SLOWDOWN = 0x40, UNKNOWN = 1 << 30 };
  int card = card_of(handle);
  if (card_is("STAND_IN_MUTE", card)) return LOST;
  *reasons = 0;
  if (card_is("STAND_IN_IDLE", card)) *reasons |= IDLE;
  if (card_is("STAND_IN_OLD_LINK", card)) *reasons |= POWER_CAP;
  if (card_is("STAND_IN_HOT", card)) *reasons |= SLOWDOWN | THERMAL_SLOWDOWN | UNKNOWN;
  return OK;
}

static int list_processes(Handle handle, unsigned *count, Process *out, Process process) {
  unsigned room = *count;
  if (card_is("STAND_IN_MUTE", card_of(handle))) return LOST;
  *count = process.pid != 0;
  if (*count > room) return TOO_SMALL;
  if (setting("STAND_IN_WSL", 0)) process.memory_used = ~0ULL;
  if (*count) *out = process;
  return OK;
}

static unsigned pid_on(Handle handle, int card) {
  return card_of(handle) == card ? setting("STAND_IN_PID", 0) : 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Handle handle, unsigned *count, Process *out) {
  Process process = {.pid = pid_on(handle, card_count() - 1), .memory_used = 64 * MIB};
  int status = setting("STAND_IN_LIST_STATUS", OK);
  return status != OK ? status : list_processes(handle, count, out, process);
}

/* Beside STAND_IN_PID, the first card has a process that no /proc can show: its number is past
 * the kernel's limit. */
int nvmlDeviceGetGraphicsRunningProcesses_v3(Handle handle, unsigned *count, Process *out) {
  Process process = {.pid = pid_on(handle, 0) ? 5000000 : 0, .memory_used = 8 * MIB};
  return list_processes(handle, count, out, process);
}
