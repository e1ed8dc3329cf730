/* Complex device vectors. Each is an ALTREP vector whose data1 is an ordinary device vector of twice
 * as many doubles, which R lays out just as it does complex numbers. That one does all the work, and
 * nothing else refers to it.
 *
 * No kernel takes a complex vector, and to cur's other code it looks as if it were on the host. The
 * rows in R/op-complex.R compute with its two parts. */
#include "glue.h"
#include <R_ext/Altrep.h>

static R_altrep_class_t complex_class;

/* A complex vector with no attributes, which takes the new device vector `pairs` for its own. */
SEXP cur_complex_over(SEXP pairs) {
  SEXP z = R_new_altrep(complex_class, PROTECT(pairs), R_NilValue);
  UNPROTECT(1);
  return z;
}

/* A complex vector with the mark, from a copy of the device vector `pairs`. */
SEXP cur_complex_new(SEXP pairs) {
  SEXP z = PROTECT(cur_complex_over(cur_vector_with_mark(pairs, Rf_ScalarLogical(TRUE))));
  cur_mark(z);
  UNPROTECT(1);
  return z;
}

/* The doubles of a complex device vector, which must only be read. NULL for anything else. */
SEXP cur_complex_pairs(SEXP x) {
  for (; TYPEOF(x) == CPLXSXP && ALTREP(x); x = R_altrep_data1(x)) {
    if (R_altrep_inherits(x, complex_class)) return cur_vector_inside(R_altrep_data1(x));
    if (!cur_is_base_altrep(x, "wrap_")) break;
  }
  return R_NilValue;
}

static R_xlen_t complex_length(SEXP z) { return XLENGTH(R_altrep_data1(z)) / 2; }

static void *complex_data(SEXP z, Rboolean writable) {
  return writable ? REAL(R_altrep_data1(z)) : (void *)DATAPTR_RO(R_altrep_data1(z));
}

static const void *complex_data_or_null(SEXP z) { return DATAPTR_OR_NULL(R_altrep_data1(z)); }

static Rcomplex complex_element(SEXP z, R_xlen_t i) {
  Rcomplex value;
  value.r = REAL_ELT(R_altrep_data1(z), 2 * i);
  value.i = REAL_ELT(R_altrep_data1(z), 2 * i + 1);
  return value;
}

/* NULL has R copy the elements. */
static SEXP complex_duplicate(SEXP z, Rboolean deep) {
  (void)deep;
  SEXP pairs = cur_complex_pairs(z);
  return pairs != R_NilValue && cur_vector_is_current(pairs) ? cur_complex_over(Rf_duplicate(pairs)) : NULL;
}

/* It is saved as an ordinary vector, unless its doubles are lost: see lost.c. */
static SEXP complex_state(SEXP z) {
  SEXP pairs = R_altrep_data1(z);
  return cur_vector_inside(pairs) == R_NilValue || cur_vector_is_lost(pairs) ? pairs : NULL;
}

static SEXP complex_restore(SEXP class, SEXP pairs) { return (void)class, cur_complex_over(pairs); }

void cur_register_complex(DllInfo *dll) {
  complex_class = R_make_altcomplex_class("cuda_complex", "cur", dll);
  R_set_altrep_Length_method(complex_class, complex_length);
  R_set_altrep_Duplicate_method(complex_class, complex_duplicate);
  R_set_altrep_Serialized_state_method(complex_class, complex_state);
  R_set_altrep_Unserialize_method(complex_class, complex_restore);
  R_set_altvec_Dataptr_method(complex_class, complex_data);
  R_set_altvec_Dataptr_or_null_method(complex_class, complex_data_or_null);
  R_set_altcomplex_Elt_method(complex_class, complex_element);
}
