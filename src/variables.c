/* Looking at variables without running any code, which reading one may do: it may be an argument
 * that has not been evaluated yet, or an active binding. */
#include "glue.h"

#if R_VERSION < R_Version(4, 6, 0)

static variable of_stored(SEXP stored, SEXP home) {
  if (stored == R_MissingArg) return (variable){ABSENT, R_NilValue, home};
  if (TYPEOF(stored) != PROMSXP) return (variable){KNOWN, stored, home};
  while (PRVALUE(stored) == R_UnboundValue && TYPEOF(PRCODE(stored)) == PROMSXP)
    stored = PRCODE(stored);
  if (PRVALUE(stored) != R_UnboundValue) return (variable){KNOWN, PRVALUE(stored), home};
  return (variable){DELAYED, R_PromiseExpr(stored), home, PRENV(stored)};
}

static variable in_frame(SEXP name, SEXP home) {
  if (R_BindingIsActive(name, home)) return (variable){ACTIVE, R_NilValue, home};
  return of_stored(Rf_findVarInFrame(home, name), home);
}

variable cur_dots_item(int place, SEXP env) {
  SEXP dots = Rf_findVar(R_DotsSymbol, env);
  if (TYPEOF(dots) != DOTSXP) return (variable){UNDEFINED, R_NilValue};
  while (place-- > 0 && dots != R_NilValue) dots = CDR(dots);
  return dots == R_NilValue ? (variable){UNDEFINED, R_NilValue} : of_stored(CAR(dots), env);
}

SEXP cur_exchange_value(SEXP name, SEXP home, SEXP value) {
  SEXP stored = Rf_findVarInFrame(home, name);
  if (TYPEOF(stored) != PROMSXP) return Rf_defineVar(name, value, home), R_NilValue;
  SET_PRVALUE(stored, value);
  return R_PromiseExpr(stored);
}

#else

static variable in_frame(SEXP name, SEXP home) {
  switch (R_GetBindingType(name, home)) {
  case R_BindingTypeActive: return (variable){ACTIVE, R_NilValue, home};
  case R_BindingTypeMissing: return (variable){ABSENT, R_NilValue, home};
  case R_BindingTypeDelayed:
    return (variable){DELAYED, R_DelayedBindingExpression(name, home), home,
                      R_DelayedBindingEnvironment(name, home)};
  default: return (variable){KNOWN, R_getVar(name, home, FALSE), home};
  }
}

variable cur_dots_item(int place, SEXP env) {
  env = R_findDotsEnv(env);
  if (env == R_EmptyEnv || !R_DotsExist(env) || place >= R_DotsLength(env))
    return (variable){UNDEFINED, R_NilValue};
  switch (R_GetDotType(++place, env)) {
  case R_DotTypeMissing: return (variable){ABSENT, R_NilValue, env};
  case R_DotTypeDelayed:
    return (variable){DELAYED, R_DotDelayedExpression(place, env), env,
                      R_DotDelayedEnvironment(place, env)};
  default: return (variable){KNOWN, R_DotsElt(place, env), env};
  }
}

SEXP cur_exchange_value(SEXP name, SEXP home, SEXP value) {
  /* An argument with its default would no longer count as missing. */
  if (R_GetBindingType(name, home) == R_BindingTypeValue) Rf_defineVar(name, value, home);
  if (R_GetBindingType(name, home) == R_BindingTypeValue || cur_is_missing(name, home))
    return R_NilValue;
  SEXP code = PROTECT(R_ForcedBindingExpression(name, home));
  R_MakeForcedBinding(name, code, value, home);
  UNPROTECT(1);
  return code;
}

#endif

variable cur_variable(SEXP name, SEXP env) {
  if (name == R_MissingArg) return (variable){ABSENT, R_NilValue, env};
  for (; env != R_EmptyEnv; env = R_ParentEnv(env))
    if (R_existsVarInFrame(env, name)) return in_frame(name, env);
  return (variable){UNDEFINED, R_NilValue};
}

bool cur_is_given(SEXP name, SEXP frame) {
  variable found = cur_variable(name, frame);
  return found.state == DELAYED && found.scope != found.home;
}

static bool is_lazily_loaded(SEXP code) {
  return TYPEOF(code) == LANGSXP && CAR(code) == Rf_install("lazyLoadDBfetch");
}

SEXP cur_function_named(SEXP name, SEXP env) {
  for (;;) {
    variable found = cur_variable(name, env);
    /* A package's functions are delayed until their first use. */
    if (found.state == DELAYED && is_lazily_loaded(found.value))
      found = (variable){KNOWN, Rf_eval(name, found.home), found.home};
    if (found.state != KNOWN) return R_NilValue;
    if (Rf_isFunction(found.value)) return found.value;
    env = R_ParentEnv(found.home);
  }
}

SEXP cur_known_value(SEXP name, SEXP env) {
  variable found = cur_variable(name, env);
  return found.state == KNOWN ? found.value : R_NilValue;
}
