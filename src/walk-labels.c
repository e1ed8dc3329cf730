/* The names of a model's effects: a few labels, and then "" for each of the other rows. lm.fit() and
 * glm.fit() make them as c(labels, rep.int("", n)), which takes R several times as long as the device
 * takes over the fit. Hardly any code reads them, so the walker gives a vector that is filled only if
 * some does.
 *
 * data1 is a list of the labels and the length. data2 is the whole vector, once it has been made. */
#include "walk.h"
#include <R_ext/Altrep.h>

static R_altrep_class_t padded_class;

static R_xlen_t padded_length(SEXP x) { return REAL(VECTOR_ELT(R_altrep_data1(x), 1))[0]; }

static SEXP whole(SEXP x) {
  if (R_altrep_data2(x) == R_NilValue) {
    SEXP labels = VECTOR_ELT(R_altrep_data1(x), 0), all = Rf_allocVector(STRSXP, padded_length(x));
    R_set_altrep_data2(x, all);
    for (R_xlen_t k = 0; k < XLENGTH(labels); k++) SET_STRING_ELT(all, k, STRING_ELT(labels, k));
  }
  return R_altrep_data2(x);
}

static SEXP padded_element(SEXP x, R_xlen_t i) {
  SEXP known = R_altrep_data2(x) != R_NilValue ? R_altrep_data2(x) : VECTOR_ELT(R_altrep_data1(x), 0);
  return i < XLENGTH(known) ? STRING_ELT(known, i) : R_BlankString;
}

static void set_padded_element(SEXP x, R_xlen_t i, SEXP value) {
  PROTECT(value);
  SET_STRING_ELT(whole(x), i, value);
  UNPROTECT(1);
}

static void *padded_data(SEXP x, Rboolean writable) { return (void)writable, (void *)DATAPTR_RO(whole(x)); }

void cur_register_labels(DllInfo *dll) {
  padded_class = R_make_altstring_class("padded_labels", "cur", dll);
  R_set_altrep_Length_method(padded_class, padded_length);
  R_set_altvec_Dataptr_method(padded_class, padded_data);
  R_set_altstring_Elt_method(padded_class, padded_element);
  R_set_altstring_Set_elt_method(padded_class, set_padded_element);
}

static bool is_padding(SEXP code, SEXP env) {
  if (TYPEOF(code) != LANGSXP || Rf_length(code) != 3 || CAR(code) != Rf_install("rep.int")) return false;
  SEXP filler = CADR(code);
  return Rf_isString(filler) && LENGTH(filler) == 1 && STRING_ELT(filler, 0) == R_BlankString &&
         cur_function_named(CAR(code), env) == cur_base_function("rep.int");
}

/* For a package's call of c(). NULL unless it is of that form, with arguments that R may evaluate again. */
SEXP cur_padded_labels(SEXP call, const scope *in) {
  if (!in->is_packaged || Rf_length(call) != 3 || !is_padding(CADDR(call), in->env)) return NULL;
  SEXP count = CADDR(CADDR(call));
  bool is_plain = TAG(CDR(call)) == R_NilValue && TAG(CDDR(call)) == R_NilValue &&
                  cur_is_pure(CADR(call), in->env) && cur_is_pure(count, in->env);
  if (!is_plain) return NULL;
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2)), made = NULL;
  SEXP labels = SET_VECTOR_ELT(parts, 0, cur_walk(CADR(call), in));
  count = SET_VECTOR_ELT(parts, 1, cur_walk(count, in));
  bool is_long = TYPEOF(count) == INTSXP && XLENGTH(count) == 1 && Rf_asReal(count) >= cur_least_length(in);
  if (is_long && Rf_isString(labels) && cur_attribute_count(labels) == 0) {
    SET_VECTOR_ELT(parts, 1, Rf_ScalarReal(Rf_asReal(count) + XLENGTH(labels)));
    made = cur_visibly(R_new_altrep(padded_class, parts, R_NilValue));
  }
  UNPROTECT(1);
  return made;
}
