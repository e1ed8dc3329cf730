/* A device vector whose elements were destroyed before it was saved. It does not stop the rest of a
 * workspace from being saved or loaded, and it is still an error to read.
 *
 * Its state is the format's version, its type and its length. */
#include "glue.h"
#include <R_ext/Altrep.h>

enum { AT_VERSION, AT_TYPE, AT_LENGTH };

static R_altrep_class_t lost_logical, lost_integer, lost_real;

SEXP cur_lost_state(SEXP x) {
  SEXP state = Rf_allocVector(REALSXP, 3);
  REAL(state)[AT_VERSION] = 1;
  REAL(state)[AT_TYPE] = TYPEOF(x);
  REAL(state)[AT_LENGTH] = (double)XLENGTH(x);
  return state;
}

SEXP cur_lost_restore(SEXP class, SEXP state) {
  (void)class;
  int type = (int)REAL(state)[AT_TYPE];
  return R_new_altrep(type == LGLSXP ? lost_logical : type == INTSXP ? lost_integer : lost_real,
                      state, R_NilValue);
}

static R_xlen_t lost_length(SEXP x) { return (R_xlen_t)REAL(R_altrep_data1(x))[AT_LENGTH]; }

static void *lost_data(SEXP x, Rboolean writable) {
  (void)x, (void)writable;
  return cur_call(Rf_lang1(Rf_install("refuse_lost_vector")));
}

void cur_register_lost(DllInfo *dll) {
  lost_logical = R_make_altlogical_class("lost_logical", "cur", dll);
  lost_integer = R_make_altinteger_class("lost_integer", "cur", dll);
  lost_real = R_make_altreal_class("lost_real", "cur", dll);
  R_altrep_class_t classes[] = {lost_logical, lost_integer, lost_real};
  for (int k = 0; k < 3; k++) {
    R_set_altrep_Length_method(classes[k], lost_length);
    R_set_altrep_Serialized_state_method(classes[k], R_altrep_data1);
    R_set_altrep_Unserialize_method(classes[k], cur_lost_restore);
    R_set_altvec_Dataptr_method(classes[k], lost_data);
  }
}
