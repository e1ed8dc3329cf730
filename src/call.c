/* Looking at the arguments of a call, for R/run-*.R. Each call of a device version or a method
 * comes through here, where this takes a tenth of the time that it would in R. */
#include <stdio.h>
#include <string.h>

#include "walk.h"

/* A longer list is not searched, so that a call costs no more for being given one. */
enum { MOST_ITEMS = 64 };

bool cur_is_marked(SEXP x) {
  return Rf_isObject(x) && (Rf_inherits(x, "cuda_vector") || Rf_inherits(x, "cuda_frame"));
}

static bool is_device_data(SEXP x) {
  return cur_vector_holding(x) != R_NilValue || cur_is_marked(x);
}

static bool has(bool (*is_wanted)(SEXP), SEXP x) {
  if (is_wanted(x)) return true;
  if (TYPEOF(x) != VECSXP || (XLENGTH(x) > MOST_ITEMS && !Rf_inherits(x, "data.frame")))
    return false;
  for (R_xlen_t k = 0; k < XLENGTH(x); k++)
    if (is_wanted(VECTOR_ELT(x, k))) return true;
  return false;
}

/* Whether `x` is a device vector, has the mark, or is a short list or a data frame of such. */
SEXP cur_has_device_data(SEXP x) { return Rf_ScalarLogical(has(is_device_data, x)); }

static bool may_hold_ours(SEXP x);

static SEXP find_in_attribute(SEXP name, SEXP value, void *unused) {
  (void)name, (void)unused;
  return may_hold_ours(value) ? value : NULL;
}

#if R_VERSION < R_Version(4, 6, 0)
static SEXP R_mapAttrib(SEXP x, SEXP (*visit)(SEXP, SEXP, void *), void *data) {
  SEXP found = NULL;
  for (x = ATTRIB(x); !found && x != R_NilValue; x = CDR(x)) found = visit(TAG(x), CAR(x), data);
  return found;
}
#endif

static bool may_hold_ours(SEXP x) {
  R_CheckStack();
  if (TYPEOF(x) == CLOSXP || TYPEOF(x) == EXTPTRSXP || is_device_data(x)) return true;
  for (R_xlen_t k = 0; TYPEOF(x) == VECSXP && k < XLENGTH(x); k++)
    if (may_hold_ours(VECTOR_ELT(x, k))) return true;
  return (Rf_isVector(x) || TYPEOF(x) == S4SXP) && R_mapAttrib(x, find_in_attribute, NULL);
}

/* Whether device data, a pointer or a closure is in `x`, at any depth of lists and attributes. */
SEXP cur_may_hold_ours(SEXP x) { return Rf_ScalarLogical(may_hold_ours(x)); }

/* Calls hold these functions themselves, as an argument could have the name of any. */
SEXP cur_base_function(const char *name) {
  /* Each `name` is a literal, so its address will do as a key. */
  static struct { const char *name; SEXP f; } known[256];
  size_t place = (size_t)name % 256;
  while (known[place].name && known[place].name != name) place = (place + 1) % 256;
  if (!known[place].name) {
    R_PreserveObject(known[place].f = Rf_eval(Rf_install(name), R_BaseEnv));
    known[place].name = name;
  }
  return known[place].f;
}

bool cur_is_missing(SEXP name, SEXP frame) {
  bool result = Rf_asLogical(Rf_eval(PROTECT(Rf_lang2(cur_base_function("missing"), name)), frame));
  UNPROTECT(1);
  return result;
}

static int count_dots(SEXP frame) {
  static SEXP call;
  if (!call) R_PreserveObject(call = Rf_lang1(cur_base_function("...length")));
  return Rf_asInteger(Rf_eval(call, frame));
}

SEXP cur_dots_name(int k) {
  static SEXP known[8];
  if (k < 8 && known[k]) return known[k];
  char text[16];
  snprintf(text, sizeof text, "..%d", k);
  return k < 8 ? known[k] = Rf_install(text) : Rf_install(text);
}

/* The value of `..k`, or `absent` if that was left empty. */
static SEXP dots_value(SEXP frame, int k, SEXP absent) {
  return cur_is_missing(cur_dots_name(k), frame) ? absent : Rf_eval(cur_dots_name(k), frame);
}

/* A pairlist of the code that was given for a parameter, which may be `...`. */
SEXP cur_codes_of(SEXP name, SEXP frame) {
  SEXP listing = PROTECT(Rf_lang2(R_NilValue, name));
  SEXP codes = CDR(Rf_eval(PROTECT(Rf_lang2(cur_base_function("substitute"), listing)), frame));
  UNPROTECT(2);
  return codes;
}

/* As list(...) in `frame` with no names, where an argument may be empty, as the first in x[, 1]. */
SEXP cur_dots_values(SEXP frame, SEXP absent) {
  SEXP values = PROTECT(Rf_allocVector(VECSXP, count_dots(frame)));
  for (int k = 0; k < LENGTH(values); k++)
    SET_VECTOR_ELT(values, k, dots_value(frame, k + 1, absent));
  UNPROTECT(1);
  return values;
}

static bool is_called(SEXP x, const char *name) {
  return TYPEOF(x) == SYMSXP && strcmp(CHAR(PRINTNAME(x)), name) == 0;
}

/* What the innermost of the running `calls` that cares would do with a warning. A calling handler
 * does not count, as knitr and testthat put one round everything. In with_cuda() it is due at once. */
SEXP cur_warning_handling(SEXP calls) {
  const char *handling = Rf_asInteger(Rf_GetOption1(Rf_install("warn"))) > 1 ? "caught" : "shown";
  for (; calls != R_NilValue; calls = CDR(calls)) {
    SEXP call = CAR(calls), callee = CAR(call);
    if (TYPEOF(callee) == LANGSXP && CAR(callee) == R_DoubleColonSymbol) callee = CADDR(callee);
    if (is_called(callee, "try_row") && cur_run.is_active && !cur_run.has_mark) handling = "due";
    if (is_called(callee, "suppressWarnings"))
      handling = CDDR(call) == R_NilValue ? "suppressed" : "caught";
    if (!is_called(callee, "tryCatch")) continue;
    for (; call != R_NilValue; call = CDR(call)) {
      if (is_called(TAG(call), "warning") || is_called(TAG(call), "simpleWarning") ||
          is_called(TAG(call), "condition"))
        handling = "caught";
    }
  }
  return Rf_mkString(handling);
}

/* Applies the operator `name` to the `operands`, with the methods that `scope` sees. They get the
 * user's names for them, from the call `code`, as that of time series names its columns so. */
SEXP cur_apply_operator(SEXP name, SEXP operands, SEXP code, SEXP scope) {
  SEXP frame = PROTECT(R_NewEnv(scope, FALSE, 0));
  SEXP call = PROTECT(Rf_lang1(Rf_installChar(STRING_ELT(name, 0)))), last = call;
  for (int k = 0; k < LENGTH(operands); k++) {
    SEXP label = CAR(code = CDR(code)), operand = VECTOR_ELT(operands, k);
    if (TYPEOF(label) == LANGSXP && Rf_inherits(operand, "mts")) {
      SEXP quoted = PROTECT(Rf_lang2(R_QuoteSymbol, label));
      SEXP text = PROTECT(Rf_eval(PROTECT(Rf_lang2(Rf_install("deparse"), quoted)), R_BaseEnv));
      label = Rf_installChar(STRING_ELT(text, 0));
      UNPROTECT(3);
    }
    bool is_taken = k > 0 && label == CAR(last) && operand != VECTOR_ELT(operands, 0);
    if (TYPEOF(label) != SYMSXP || is_taken || CHAR(PRINTNAME(label))[0] == '.')
      label = Rf_install(k == 0 ? ".e1" : ".e2");
    Rf_defineVar(label, operand, frame);
    last = SETCDR(last, Rf_cons(label, R_NilValue));
  }
  SEXP value = Rf_eval(call, frame);
  UNPROTECT(2);
  return value;
}

/* The fields of a version's description: see R/run-versions.R. Saved functions have one too. */
enum { FORMAT, NAME, PARAMETERS, IS_LAZY, HOME, IS_ATTACHED, REWRITES };

/* The description of a device version, and NULL for any other closure. */
static SEXP description_of(SEXP f) {
  SEXP name = Rf_install(".version"), scope = R_ClosureEnv(f);
  bool is_ours = R_existsVarInFrame(scope, name) && R_ParentEnv(scope) == cur_own_namespace();
  return is_ours ? Rf_eval(name, scope) : R_NilValue;
}

bool cur_is_version(SEXP f) { return description_of(f) != R_NilValue; }

/* The environment that use_cuda() has put on the search path. */
static SEXP attached;

SEXP cur_set_attached(SEXP place) {
  if (attached) R_ReleaseObject(attached);
  R_PreserveObject(attached = place);
  return R_NilValue;
}

/* The function that a version stands in for. For one that is attached, that is the next on the
 * search path. */
static SEXP hidden_function(SEXP version) {
  SEXP home = VECTOR_ELT(version, HOME);
  if (Rf_asLogical(VECTOR_ELT(version, IS_ATTACHED))) {
    for (home = R_GlobalEnv; home != R_EmptyEnv && home != attached;) home = R_ParentEnv(home);
    home = home == attached ? R_ParentEnv(home) : VECTOR_ELT(version, HOME);
  }
  return Rf_findFun(VECTOR_ELT(version, NAME), home);
}

SEXP cur_behind_version(SEXP f) {
  SEXP version = TYPEOF(f) == CLOSXP ? description_of(f) : R_NilValue;
  return version == R_NilValue ? f : hidden_function(version);
}

typedef struct {
  bool has_device_data;
  /* Whether a method, or a function that is given by name, may have to be looked up. */
  bool needs_caller;
  /* Whether an argument is missing further up. Only R's function knows if that matters. */
  bool has_missing;
} findings;

static void look_at(SEXP value, findings *found) {
  /* A vector from with_cuda() has no mark, and must not get one. */
  found->has_device_data |= has(cur_is_marked, value);
  found->needs_caller |= Rf_isObject(value) || TYPEOF(value) == STRSXP || TYPEOF(value) == SYMSXP;
}

static void look_at_argument(SEXP name, SEXP frame, findings *found) {
  static SEXP all_dots;
  if (!all_dots) R_PreserveObject(all_dots = Rf_lang2(cur_base_function("list"), R_DotsSymbol));
  SEXP value = PROTECT(Rf_eval(name == R_DotsSymbol ? all_dots : name, frame));
  if (name != R_DotsSymbol) look_at(value, found);
  for (R_xlen_t k = 0; name == R_DotsSymbol && k < XLENGTH(value); k++)
    look_at(VECTOR_ELT(value, k), found);
  UNPROTECT(1);
}

/* Whether the call gives the parameter `name` an argument, though one that is itself missing. */
static bool is_named_in_call(SEXP name, SEXP frame) {
  SEXP call = Rf_eval(PROTECT(Rf_lang1(cur_base_function("match.call"))), frame);
  UNPROTECT(1);
  while (call != R_NilValue && TAG(call) != name) call = CDR(call);
  return call != R_NilValue;
}

static int count_arguments(SEXP frame) {
  static SEXP call;
  if (!call) R_PreserveObject(call = Rf_lang1(cur_base_function("nargs")));
  return Rf_asInteger(Rf_eval(call, frame));
}

/* The call `f(x = x, ...)` that passes on the arguments which were supplied in `frame`. Those that
 * are missing further up are rare, and slow to tell from those left out, so only `is_thorough`
 * does. */
static SEXP forwarding_call(SEXP version, SEXP frame, findings *found, bool is_thorough) {
  SEXP parameters = VECTOR_ELT(version, PARAMETERS);
  SEXP call = PROTECT(Rf_lang1(VECTOR_ELT(version, NAME))), last = call;
  bool is_lazy = Rf_asLogical(VECTOR_ELT(version, IS_LAZY));
  int left = count_arguments(frame);
  for (R_xlen_t k = 0; left > 0 && k < XLENGTH(parameters); k++) {
    SEXP name = VECTOR_ELT(parameters, k);
    int count = name == R_DotsSymbol ? count_dots(frame) : !cur_is_missing(name, frame);
    if (count == 0 && !(is_thorough && is_named_in_call(name, frame))) continue;
    found->has_missing |= count == 0;
    left -= count;
    last = SETCDR(last, Rf_cons(name, R_NilValue));
    if (name != R_DotsSymbol) SET_TAG(last, name);
    if (Rf_asLogical(VECTOR_ELT(version, REWRITES))) continue;
    if (count > 0 && (k == 0 || !is_lazy)) look_at_argument(name, frame, found);
    /* A first argument with several elements may choose among device data in the others. */
    if (count > 0 && k == 0 && is_lazy)
      found->has_device_data |= Rf_xlength(Rf_eval(name, frame)) > 1;
  }
  UNPROTECT(1);
  return left > 0 && !is_thorough ? forwarding_call(version, frame, found, true) : call;
}

/* The hidden function is called from `frame`, and must see what it would from the user's call. The
 * variable tells R/core-fallback.R that the frame is still not the user's. */
static void look_up_from_caller(SEXP frame) {
  Rf_defineVar(Rf_install(".is_version_frame"), R_NilValue, frame);
  SEXP caller = PROTECT(Rf_lang1(cur_base_function("parent.frame")));
  Rf_eval(PROTECT(Rf_lang3(cur_base_function("parent.env<-"), frame, caller)), frame);
  UNPROTECT(2);
}

/* The body of every device version, whose call has the frame `frame`. */
SEXP cur_run_version(SEXP external, SEXP op, SEXP arguments, SEXP frame) {
  (void)external, (void)op;
  SEXP version = CADR(arguments);
  findings found = {Rf_asLogical(VECTOR_ELT(version, REWRITES)), false, false};
  SEXP call = PROTECT(forwarding_call(version, frame, &found, false));
  SEXP hidden = PROTECT(hidden_function(version));
  /* filter() has a parameter of its own name. */
  bool is_name_free = !R_existsVarInFrame(frame, CAR(call));
  if (is_name_free) Rf_defineVar(CAR(call), hidden, frame);
  bool is_for_row = found.has_device_data && !found.has_missing;
  SEXP value = is_for_row ? cur_usual_version(call, frame) : R_NilValue;
  if (value != R_NilValue) return UNPROTECT(2), cur_visibly(value);
  value = frame;
  if (is_for_row) {
    SEXP named = PROTECT(Rf_cons(Rf_ScalarString(PRINTNAME(CAR(call))), CDR(call)));
    value = Rf_eval(PROTECT(Rf_lcons(Rf_install("run_version"), named)), frame);
    UNPROTECT(2);
  }
  if (value == frame) {
    if (found.needs_caller) look_up_from_caller(frame);
    if (!is_name_free) SETCAR(call, hidden);
    value = Rf_eval(call, frame);
  }
  UNPROTECT(2);
  return value;
}
