/* What <cur.h> gives other packages. The work is done by R/cuda-api.R, so that errors are cur's
 * classed ones and jump over no Rust frame. */
#include <string.h>

#include "../inst/include/cur.h"
#include "glue.h"

static cur_array array_of(SEXP x) {
  SEXP quoted = PROTECT(Rf_lang2(Rf_install("quote"), x));
  SEXP parts = PROTECT(cur_call(Rf_lang2(Rf_install("api_array_of"), quoted)));
  const Rbyte *words = RAW(VECTOR_ELT(parts, 0));
  const double *numbers = REAL(VECTOR_ELT(parts, 1));
  cur_array array = {.length = (R_xlen_t)numbers[0], .type = (cur_type)numbers[1],
                     .device = (int)numbers[2], .writable = (int)numbers[3]};
  memcpy(&array.data, words, sizeof array.data);
  memcpy(&array.stream, words + sizeof array.data, sizeof array.stream);
  UNPROTECT(2);
  return array;
}

static SEXP new_buffer(cur_type type, R_xlen_t length, int device) {
  SEXP numbers = PROTECT(Rf_allocVector(REALSXP, 3));
  memcpy(REAL(numbers), (double[]){type, (double)length, device}, 3 * sizeof(double));
  SEXP buffer = cur_call(Rf_lang2(Rf_install("api_new_buffer"), numbers));
  UNPROTECT(1);
  return buffer;
}

static const cur_api *get_api(int version) {
  static const cur_api api = {array_of, new_buffer};
  if (version != CUR_API_VERSION) cur_call(Rf_lang1(Rf_install("api_refuse_version")));
  return &api;
}

void cur_register_api(void) {
  R_RegisterCCallable("cur", "cur_get_api", (DL_FUNC)(void (*)(void))get_api);
}
