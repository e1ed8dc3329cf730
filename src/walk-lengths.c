/* What the walker can tell of values and of code, without evaluating anything. */
#include <math.h>
#include <string.h>

#include "walk.h"

/* Packages keep their books in short vectors, which stay on the host however low the threshold. */
enum { LEAST_IN_PACKAGES = 1000 };
/* How far lists are searched, and arguments followed to the calls that gave them. */
enum { MOST_ITEMS = 64, MOST_DEPTH = 4 };

double cur_least_length(const scope *in) {
  return in->is_packaged ? fmax(cur_run.threshold, LEAST_IN_PACKAGES) : cur_run.threshold;
}

/* One that R has written to is the host's, unless the user asked for it to be on the device. */
bool cur_is_on_device(SEXP x) {
  SEXP inside = cur_vector_holding(x);
  if (inside == R_NilValue) return false;
  return cur_vector_is_current(inside) || cur_run.has_mark || Rf_inherits(x, "cuda_vector");
}

bool cur_is_long(SEXP x, const scope *in) {
  bool is_numbers = cur_is_numbers(x) || (TYPEOF(x) == CPLXSXP && !Rf_isS4(x));
  return is_numbers && (XLENGTH(x) >= cur_least_length(in) || cur_is_on_device(x));
}

bool cur_is_frame(SEXP x) {
  if (TYPEOF(x) != VECSXP || !Rf_isObject(x)) return false;
  SEXP class = Rf_getAttrib(x, R_ClassSymbol);
  return Rf_inherits(x, "data.frame") && LENGTH(class) == (Rf_inherits(x, "cuda_frame") ? 2 : 1);
}

static bool holds_long(SEXP x, int depth, const scope *in) {
  if (TYPEOF(x) == S4SXP) x = Rf_getAttrib(x, cur_slot_name(0));
  if (TYPEOF(x) != VECSXP) return cur_is_long(x, in);
  for (R_xlen_t k = 0; depth > 0 && k < XLENGTH(x) && k < MOST_ITEMS; k++)
    if (holds_long(VECTOR_ELT(x, k), depth - 1, in)) return true;
  return false;
}

bool cur_holds_long(SEXP x, const scope *in) { return holds_long(x, 2, in); }

/* For the function `f` that `name` stands for. */
static bool is_pure_as(SEXP f, SEXP name) {
  static const char *const others[] = {"(",    "$",     "[[",      ":",        "length",
                                       "dim",  "names", "list",    "nrow",     "ncol",
                                       "NROW", "NCOL",  "seq_len", "seq_along"};
  SEXP row = cur_row_of(cur_behind_version(f));
  if (!row && Rf_isS4(f)) row = cur_row_behind_generic(f);
  if (row) return !cur_row_is(row, DRAWS);
  for (size_t k = 0; f != R_NilValue && k < sizeof others / sizeof *others; k++)
    if (strcmp(CHAR(PRINTNAME(name)), others[k]) == 0) return f == cur_base_function(others[k]);
  return false;
}

static bool is_pure_function(SEXP name, SEXP env) {
  return TYPEOF(name) == SYMSXP && is_pure_as(cur_function_named(name, env), name);
}

/* In packages that would be nearly every call, and there the data are soon evaluated anyway. */
static bool could_give_anything(SEXP callee, SEXP env) {
  if (cur_scope(env, NULL, NULL).is_packaged) return false;
  if (TYPEOF(callee) != SYMSXP) return true;
  SEXP f = cur_function_named(callee, env), row = cur_row_of(cur_behind_version(f));
  return row && cur_row_is(row, EXPANDS) ? true : !is_pure_as(f, callee) && TYPEOF(f) == CLOSXP;
}

static bool may_be_long(SEXP code, SEXP env, int depth, const scope *in);

static bool may_be_long_variable(variable it, int depth, const scope *in) {
  if (it.state == DELAYED) return depth > 0 && may_be_long(it.value, it.scope, depth - 1, in);
  return it.state == KNOWN && !Rf_isLanguage(it.value) && TYPEOF(it.value) != SYMSXP &&
         may_be_long(it.value, R_EmptyEnv, 0, in);
}

static bool may_be_long(SEXP code, SEXP env, int depth, const scope *in) {
  if (code == R_DotsSymbol) {
    for (int k = 0; k < MOST_ITEMS && cur_dots_item(k, env).state != UNDEFINED; k++)
      if (may_be_long_variable(cur_dots_item(k, env), depth, in)) return true;
    return false;
  }
  if (TYPEOF(code) == SYMSXP) return may_be_long_variable(cur_variable(code, env), depth, in);
  if (TYPEOF(code) != LANGSXP) {
    bool is_count = (TYPEOF(code) == REALSXP || TYPEOF(code) == INTSXP) && XLENGTH(code) == 1 &&
                    !Rf_isObject(code) && !ALTREP(code);
    return (is_count && Rf_asReal(code) >= cur_least_length(in)) || cur_holds_long(code, in);
  }
  if (CAR(code) == Rf_install("function")) return false;
  if (could_give_anything(CAR(code), env)) return true;
  while ((code = CDR(code)) != R_NilValue)
    if (may_be_long(CAR(code), env, depth, in)) return true;
  return false;
}

/* Whether it names a long vector, a number that could be the length of one, or a call that could
 * give one. */
bool cur_may_be_long(SEXP code, SEXP env, const scope *in) {
  return may_be_long(code, env, MOST_DEPTH, in);
}

/* As do.call(quote = TRUE) gives each argument. */
static bool is_quotation(SEXP call, SEXP env) {
  SEXP f = CAR(call);
  if (TYPEOF(f) == LANGSXP && CAR(f) == R_DoubleColonSymbol)
    return CADR(f) == R_BaseSymbol && CADDR(f) == R_QuoteSymbol;
  if (f == R_QuoteSymbol) f = cur_function_named(f, env);
  return f == cur_base_function("quote");
}

static bool is_pure(SEXP code, SEXP env, int depth) {
  if (TYPEOF(code) == SYMSXP) {
    variable it = cur_variable(code, env);
    return it.state == DELAYED ? depth > 0 && is_pure(it.value, it.scope, depth - 1)
                               : it.state != ACTIVE;
  }
  if (TYPEOF(code) != LANGSXP || CAR(code) == Rf_install("function")) return true;
  if (is_quotation(code, env)) return true;
  if (!is_pure_function(CAR(code), env)) return false;
  while ((code = CDR(code)) != R_NilValue)
    if (!is_pure(CAR(code), env, depth)) return false;
  return true;
}

/* Whether it draws no random number, and has no other effect whose turn could matter. */
bool cur_is_pure(SEXP code, SEXP env) { return is_pure(code, env, MOST_DEPTH); }

/* Whether, besides, it can be evaluated outside the call that it is an argument of, with no difference
 * to an error: each of its variables has a value, or is an argument that is at hand. */
static bool is_at_hand(SEXP code, SEXP env, int depth) {
  if (TYPEOF(code) == SYMSXP) {
    variable it = cur_variable(code, env);
    if (it.state == DELAYED) return depth > 0 && is_at_hand(it.value, it.scope, depth - 1);
    return it.state == KNOWN && code != R_DotsSymbol;
  }
  if (TYPEOF(code) != LANGSXP) return TYPEOF(code) != BCODESXP && TYPEOF(code) != PROMSXP;
  if (is_quotation(code, env)) return Rf_length(code) == 2;
  SEXP f = TYPEOF(CAR(code)) == SYMSXP ? cur_function_named(CAR(code), env) : R_NilValue;
  /* Such as apply() would call a function that it is given. */
  if (!is_pure_as(f, CAR(code)) || (TYPEOF(f) == CLOSXP && cur_passage_of(f))) return false;
  if (CAR(code) == R_DollarSymbol) return is_at_hand(CADR(code), env, depth);
  for (SEXP rest = CDR(code); rest != R_NilValue; rest = CDR(rest)) {
    bool is_whole_axis = CAR(rest) == R_MissingArg && CAR(code) == R_BracketSymbol;
    if (!is_whole_axis && !is_at_hand(CAR(rest), env, depth)) return false;
  }
  return true;
}

bool cur_is_at_hand(SEXP code, SEXP env) { return is_at_hand(code, env, MOST_DEPTH); }

/* The value of a variable, or of a path such as `model$weights` through lists and data frames. NULL
 * for any other code. */
SEXP cur_item_at(SEXP path, SEXP env) {
  if (TYPEOF(path) == SYMSXP) return cur_known_value(path, env);
  if (TYPEOF(path) != LANGSXP || Rf_length(path) != 3) return R_NilValue;
  SEXP label = CADDR(path);
  if (CAR(path) == R_DollarSymbol && TYPEOF(label) == SYMSXP) label = PRINTNAME(label);
  else if (CAR(path) == R_Bracket2Symbol && Rf_isString(label) && LENGTH(label) == 1)
    label = STRING_ELT(label, 0);
  else return R_NilValue;
  SEXP list = cur_item_at(CADR(path), env);
  if (TYPEOF(list) != VECSXP || (Rf_isObject(list) && !cur_is_frame(list))) return R_NilValue;
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t k = 0; k < Rf_xlength(names); k++)
    if (STRING_ELT(names, k) == label) return VECTOR_ELT(list, k);
  return R_NilValue;
}
