/* cur's buffers and device vectors, for the C, C++ and CUDA code of other R packages.
 *
 * Put cur under both Imports and LinkingTo in DESCRIPTION. Nothing has to be linked. Call these
 * functions on R's thread only. Like R's own, they may allocate, and raise an R error. */
#ifndef CUR_H
#define CUR_H

/* R's short names, such as length(), break C++ headers. R 4.5 and later leave them out too. */
#if defined(__cplusplus) && !defined(R_NO_REMAP)
#define R_NO_REMAP
#endif
#include <Rinternals.h>
#include <R_ext/Rdynload.h>

/* A later cur goes on serving code that was built with this version. */
#define CUR_API_VERSION 1

#define CUR_CPU_DEVICE (-1)

typedef enum {
  CUR_INT,     /* int */
  CUR_FLOAT,   /* float */
  CUR_DOUBLE,  /* double */
  CUR_INT64,   /* long long */
  CUR_LOGICAL, /* int, as in R */
  CUR_RAW,     /* unsigned char */
  CUR_COMPLEX  /* two doubles, as in Rcomplex and cuDoubleComplex */
} cur_type;

typedef struct {
  /* In the device's memory, which on the CPU device is the host's own. */
  void *data;
  /* In elements. */
  R_xlen_t length;
  cur_type type;
  /* The number for cudaSetDevice(), or CUR_CPU_DEVICE. */
  int device;
  /* A cudaStream_t. Work queued in it follows all that cur has queued so far, and cur's later work
   * follows it. NULL on the CPU device, where cur's work has finished instead. */
  void *stream;
  /* 0 for a device vector, which other R variables may share. */
  int writable;
} cur_array;

typedef struct {
  cur_array (*array_of)(SEXP x);
  SEXP (*new_buffer)(cur_type type, R_xlen_t length, int device);
} cur_api;

static inline const cur_api *cur_get_api(void) {
  typedef const cur_api *(*getter)(int version);
  static const cur_api *api;
  if (!api) {
    R_FindNamespace(PROTECT(Rf_mkString("cur")));
    UNPROTECT(1);
    api = ((getter)(void (*)(void))R_GetCCallable("cur", "cur_get_api"))(CUR_API_VERSION);
  }
  return api;
}

/* Describes a buffer or a device vector. `data` lasts as long as `x` is protected and not freed.
 * Queue your work before you next call cur_new_buffer() or any R code, or else ask again. */
static inline cur_array cur_array_of(SEXP x) { return cur_get_api()->array_of(x); }

/* A new buffer whose contents are undefined. Protect it, as any new R object. */
static inline SEXP cur_new_buffer(cur_type type, R_xlen_t length, int device) {
  return cur_get_api()->new_buffer(type, length, device);
}

#endif
