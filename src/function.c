/* Gathers the inputs of a call of a cuda_function that repeats its last one: see
 * R/function-quick.R. Evaluating an argument may raise an R error, so this cannot be in Rust. */
#include <Rinternals.h>

enum { TEST_ABSENT, ABSENT, ARGUMENTS, ARE_BUFFERS, PER_ELEMENT_COUNT, LOOKUPS, INPUT_COUNT };
enum { LOOKUP_CALL, LOOKUP_ENV, LOOKUP_EXPECTED };

/* As identical() with its defaults, under which closures must have one environment. */
static int is_identical(SEXP x, SEXP y) { return R_compute_identical(x, y, 16); }

/* Whether the same arguments are given, and the same ones of them are buffers. */
static int has_same_arguments(SEXP frame, SEXP recipe) {
  SEXP absent = PROTECT(Rf_eval(VECTOR_ELT(recipe, TEST_ABSENT), frame));
  int same = is_identical(absent, VECTOR_ELT(recipe, ABSENT));
  UNPROTECT(1);
  SEXP arguments = VECTOR_ELT(recipe, ARGUMENTS);
  for (R_xlen_t i = 0; same && i < XLENGTH(arguments); i++) {
    int is_buffer = TYPEOF(Rf_eval(VECTOR_ELT(arguments, i), frame)) == EXTPTRSXP;
    same = is_buffer == LOGICAL(VECTOR_ELT(recipe, ARE_BUFFERS))[i];
  }
  return same;
}

/* A look-up gives a list. Either that must be the one expected, or its items are inputs. */
static int look_up(SEXP lookup, SEXP frame, SEXP inputs, R_xlen_t *filled) {
  SEXP env = VECTOR_ELT(lookup, LOOKUP_ENV), expected = VECTOR_ELT(lookup, LOOKUP_EXPECTED);
  int failed = 0;
  SEXP found =
      R_tryEvalSilent(VECTOR_ELT(lookup, LOOKUP_CALL), env == R_NilValue ? frame : env, &failed);
  if (failed) return 0;
  PROTECT(found);
  int holds = expected == R_NilValue || is_identical(found, expected);
  for (R_xlen_t i = 0; expected == R_NilValue && i < XLENGTH(found); i++)
    SET_VECTOR_ELT(inputs, (*filled)++, VECTOR_ELT(found, i));
  UNPROTECT(1);
  return holds;
}

/* The inputs of the call in `frame`, or NULL if `recipe` does not apply to it. The arguments for
 * each element are the first of its ARGUMENTS. */
SEXP cur_quick_inputs(SEXP frame, SEXP recipe) {
  if (recipe == R_NilValue || !has_same_arguments(frame, recipe)) return R_NilValue;
  SEXP arguments = VECTOR_ELT(recipe, ARGUMENTS), lookups = VECTOR_ELT(recipe, LOOKUPS);
  SEXP inputs = PROTECT(Rf_allocVector(VECSXP, Rf_asInteger(VECTOR_ELT(recipe, INPUT_COUNT))));
  R_xlen_t filled = 0;
  for (; filled < Rf_asInteger(VECTOR_ELT(recipe, PER_ELEMENT_COUNT)); filled++)
    SET_VECTOR_ELT(inputs, filled, Rf_eval(VECTOR_ELT(arguments, filled), frame));
  int holds = 1;
  for (R_xlen_t i = 0; holds && i < XLENGTH(lookups); i++)
    holds = look_up(VECTOR_ELT(lookups, i), frame, inputs, &filled);
  UNPROTECT(1);
  return holds ? inputs : R_NilValue;
}
