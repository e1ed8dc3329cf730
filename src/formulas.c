/* Telling whether anyone could notice that a branch of ifelse() is evaluated: see R/op-choose.R. */
#include <string.h>

#include "glue.h"

typedef struct {
  SEXP env, functions;
  R_xlen_t size;
  bool minds_overflow;
} rules;

static bool is_permitted(SEXP name, const rules *by) {
  for (int k = 0; TYPEOF(name) == SYMSXP && k < LENGTH(by->functions); k++) {
    if (STRING_ELT(by->functions, k) != PRINTNAME(name)) continue;
    SEXP f = cur_function_named(name, by->env);
    if (TYPEOF(f) != CLOSXP) return f != R_NilValue;
    return cur_is_version(f) || f == cur_function_named(name, cur_namespace("stats"));
  }
  return false;
}

static bool is_quiet(SEXP code, bool is_operand, const rules *by) {
  if (TYPEOF(code) == LANGSXP) {
    if (!is_permitted(CAR(code), by)) return false;
    while ((code = CDR(code)) != R_NilValue)
      if (!is_quiet(CAR(code), true, by)) return false;
    return true;
  }
  SEXP value = TYPEOF(code) == SYMSXP ? cur_known_value(code, by->env) : code;
  if (!cur_is_numbers(value) || cur_has_own_class(value)) return false;
  if (is_operand && by->minds_overflow && TYPEOF(value) == INTSXP) return false;
  return XLENGTH(value) == 1 || XLENGTH(value) == by->size;
}

/* Whether the arguments of `call` are formulas, in R's `functions` of these names, of numbers that
 * `env` has at hand, each with 1 or `size` elements. */
SEXP cur_are_quiet(SEXP call, SEXP env, SEXP size, SEXP functions, SEXP minds_overflow) {
  rules by = {env, functions, (R_xlen_t)Rf_asReal(size), Rf_asLogical(minds_overflow)};
  while ((call = CDR(call)) != R_NilValue)
    if (!is_quiet(CAR(call), false, &by)) return Rf_ScalarLogical(FALSE);
  return Rf_ScalarLogical(TRUE);
}
