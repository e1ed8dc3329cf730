/* Telling whether anyone could notice that a branch of ifelse() is evaluated. */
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

/* For the `frame` of a call of ifelse() from `caller`, whose test is on the device. To find which
 * branches R would evaluate costs a kernel. It shows only if one has an effect, or would widen the
 * result. A warning of NaNs or overflow is worth that kernel only for a short vector. */
SEXP cur_may_take_both(SEXP frame, SEXP caller) {
  R_xlen_t size = Rf_xlength(Rf_eval(Rf_install("test"), frame));
  bool is_short = size <= FEW_ELEMENTS;
  SEXP functions = cur_call(Rf_install(is_short ? "quiet_functions" : "formula_functions"));
  SEXP names[] = {Rf_install("yes"), Rf_install("no")};
  rules by = {caller, functions, size, is_short};
  for (int k = 0; k < 2; k++) {
    bool is_fit = is_quiet(CAR(PROTECT(cur_codes_of(names[k], frame))), false, &by);
    UNPROTECT(1);
    if (!is_fit) return Rf_ScalarLogical(FALSE);
  }
  return Rf_ScalarLogical(TYPEOF(Rf_eval(names[0], frame)) == TYPEOF(Rf_eval(names[1], frame)));
}
