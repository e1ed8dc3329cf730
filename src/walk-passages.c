/* Following the user's code through lapply(), optim(), eval(), do.call() and their kin. */
#include "walk.h"

/* As `passages` in R/run-walker.R: a list of R's functions, and for each a list of names. */
static SEXP passages;

void cur_passages_setup(SEXP given) { R_PreserveObject(passages = given); }

SEXP cur_passage_of(SEXP f) {
  SEXP functions = VECTOR_ELT(passages, 0);
  for (int k = 0; k < LENGTH(functions); k++)
    if (VECTOR_ELT(functions, k) == f) return VECTOR_ELT(VECTOR_ELT(passages, 1), k);
  return NULL;
}

/* For eval(): its code, as stubs. */
static SEXP walking_code(SEXP code, const scope *in) {
  if (TYPEOF(code) != EXPRSXP) return cur_lazily(code, in);
  SEXP copy = PROTECT(Rf_shallow_duplicate(code)),
       srcrefs = Rf_getAttrib(code, Rf_install("srcref"));
  scope statement = *in;
  for (R_xlen_t k = 0; k < XLENGTH(code); k++) {
    if (TYPEOF(srcrefs) == VECSXP && k < XLENGTH(srcrefs))
      statement.srcref = VECTOR_ELT(srcrefs, k);
    SET_VECTOR_ELT(copy, k, cur_lazily(VECTOR_ELT(code, k), &statement));
  }
  UNPROTECT(1);
  return copy;
}

/* Has what the function in `frame` calls by this `name` come back to the walker. */
void cur_open_passage(SEXP name, int hints, SEXP frame, const scope *in) {
  if (R_existsVarInFrame(frame, name) && cur_is_missing(name, frame)) return;
  SEXP given = PROTECT(Rf_eval(name, frame)), f = given, made = NULL;
  if (name == Rf_install("expr")) {
    made = walking_code(given, in);
  } else {
    bool is_named = Rf_isString(f) && LENGTH(f) == 1 && LENGTH(STRING_ELT(f, 0)) > 0;
    if (is_named) f = cur_function_named(Rf_installTrChar(STRING_ELT(f, 0)), in->env);
    f = cur_behind_version(f);
    /* As for a helper that is called directly: see `cur_walk_closure()`. */
    bool sees_data = TYPEOF(f) == CLOSXP && in->is_packaged && R_ClosureEnv(f) == in->env;
    bool is_copied = TYPEOF(f) == CLOSXP && !is_named ? true : hints & MAY_BE_LONG && cur_row_of(f);
    if (is_copied) made = cur_entering_copy(f, IS_PASSED | (sees_data ? MAY_BE_LONG : 0), in);
  }
  if (made && made != given) Rf_defineVar(name, PROTECT(made), frame), UNPROTECT(1);
  UNPROTECT(1);
}

/* The call that do.call() is to make from `frame`, or NULL if there is more to it. */
static SEXP call_to_make(SEXP frame) {
  SEXP what = Rf_install("what"), args = Rf_install("args");
  if (cur_is_missing(what, frame) || cur_is_missing(args, frame) ||
      !cur_is_missing(Rf_install("quote"), frame))
    return NULL;
  SEXP items = Rf_eval(args, frame);
  if (TYPEOF(items) != VECSXP || XLENGTH(items) > 10000) return NULL;
  SEXP f = Rf_eval(what, frame), names = Rf_getAttrib(items, R_NamesSymbol);
  if (Rf_isString(f) && LENGTH(f) == 1 && LENGTH(STRING_ELT(f, 0)) > 0)
    f = Rf_installTrChar(STRING_ELT(f, 0));
  else if (!Rf_isFunction(f)) return NULL;
  if (!Rf_isEnvironment(Rf_eval(Rf_install("envir"), frame))) return NULL;
  SEXP call = PROTECT(Rf_lang1(f)), last = call;
  for (int k = 0; k < LENGTH(items); k++) {
    last = SETCDR(last, Rf_cons(VECTOR_ELT(items, k), R_NilValue));
    if (names != R_NilValue && LENGTH(STRING_ELT(names, k)) > 0)
      SET_TAG(last, Rf_installTrChar(STRING_ELT(names, k)));
  }
  UNPROTECT(1);
  return call;
}

SEXP cur_do_call(SEXP f, SEXP frame, site *caller) {
  SEXP call = call_to_make(frame);
  if (!call) return Rf_eval(R_ClosureBody(f), frame);
  scope in = cur_scope(Rf_eval(Rf_install("envir"), frame), caller, R_NilValue);
  SEXP value = cur_walk_call(PROTECT(call), &in);
  UNPROTECT(1);
  return value;
}

/* mapply() holds its function where a copy cannot step aside, so it gets one only for few calls. */
bool cur_has_many_items(SEXP frame) {
  enum { MOST_CALLS = 1000 };
  if (!cur_is_missing(Rf_install("FUN"), frame)) Rf_eval(Rf_install("FUN"), frame);
  for (int k = 1; cur_dots_item(k - 1, frame).state != UNDEFINED; k++)
    if (!cur_is_missing(cur_dots_name(k), frame) &&
        Rf_xlength(Rf_eval(cur_dots_name(k), frame)) > MOST_CALLS)
      return true;
  return false;
}
