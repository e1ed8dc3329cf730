/* Preloaded, it has a process read the file STAND_IN_CGROUP in place of /proc/self/cgroup. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const char *other = getenv("STAND_IN_CGROUP");
  return openat(AT_FDCWD, other && strcmp(path, "/proc/self/cgroup") == 0 ? other : path, flags, mode);
}
