/* Gathers the inputs of a call of a cuda_function that repeats its last one: see R/function-quick.R.
 * Evaluating an argument may raise an R error, so this cannot be in Rust. */
#include <Rinternals.h>

enum { TEST_ABSENT, ABSENT, ARGUMENTS, LOOKUPS, INPUT_COUNT };
enum { LOOKUP_CALL, LOOKUP_ENV, LOOKUP_EXPECTED };

static int gives_same_arguments(SEXP frame, SEXP recipe) {
  SEXP absent = PROTECT(Rf_eval(VECTOR_ELT(recipe, TEST_ABSENT), frame));
  int same = R_compute_identical(absent, VECTOR_ELT(recipe, ABSENT), 0);
  UNPROTECT(1);
  return same;
}

/* A look-up gives a list. Either that holds the very objects expected, or its items are inputs. */
static int look_up(SEXP lookup, SEXP inputs, R_xlen_t *filled) {
  int failed = 0;
  SEXP found = R_tryEvalSilent(VECTOR_ELT(lookup, LOOKUP_CALL), VECTOR_ELT(lookup, LOOKUP_ENV), &failed);
  SEXP expected = VECTOR_ELT(lookup, LOOKUP_EXPECTED);
  for (R_xlen_t i = 0; !failed && i < XLENGTH(found); i++) {
    if (expected == R_NilValue)
      SET_VECTOR_ELT(inputs, (*filled)++, VECTOR_ELT(found, i));
    else
      failed = VECTOR_ELT(found, i) != VECTOR_ELT(expected, i);
  }
  return !failed;
}

/* The arguments in `frame` and then the captured numbers, or NULL if `recipe` does not apply. */
SEXP cur_quick_inputs(SEXP frame, SEXP recipe) {
  if (recipe == R_NilValue || !gives_same_arguments(frame, recipe)) return R_NilValue;
  SEXP arguments = VECTOR_ELT(recipe, ARGUMENTS), lookups = VECTOR_ELT(recipe, LOOKUPS);
  SEXP inputs = PROTECT(Rf_allocVector(VECSXP, Rf_asInteger(VECTOR_ELT(recipe, INPUT_COUNT))));
  R_xlen_t filled = 0;
  for (; filled < XLENGTH(arguments); filled++)
    SET_VECTOR_ELT(inputs, filled, Rf_eval(VECTOR_ELT(arguments, filled), frame));
  int holds = 1;
  for (R_xlen_t i = 0; holds && i < XLENGTH(lookups); i++)
    holds = look_up(VECTOR_ELT(lookups, i), inputs, &filled);
  UNPROTECT(1);
  return holds ? inputs : R_NilValue;
}
