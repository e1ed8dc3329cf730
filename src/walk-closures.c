/* Walking calls of closures. To enter one, the walker calls a copy of it whose body is a stub. */
#include <string.h>

#include "walk.h"

/* How many of a function's calls are walked with no long work, before it is left to R. */
enum { PATIENCE = 1000, PATIENCE_FOR_LONG = 5000, COST_OF_ENTERING = 10 };

SEXP cur_caller_of(SEXP frame) {
  SEXP caller = Rf_eval(PROTECT(Rf_lang1(cur_base_function("parent.frame"))), frame);
  UNPROTECT(1);
  return caller;
}

SEXP cur_call_of(SEXP frame) {
  SEXP call = Rf_eval(PROTECT(Rf_lang1(cur_base_function("sys.call"))), frame);
  UNPROTECT(1);
  return call;
}

/* data.table changes vectors in place throughout, and counts on where they lie. Under Rprof(),
 * NextMethod() cannot find its method from inside a routine. */
bool cur_is_walkable(SEXP f) {
  if (TYPEOF(f) != CLOSXP || Rf_isS4(f) || cur_is_deep()) return false;
  if (f == cur_base_function("NextMethod")) return false;
  SEXP top = Rf_topenv(R_NilValue, R_ClosureEnv(f));
  if (!cur_scope(top, NULL, NULL).is_packaged) return true;
  const char *package = CHAR(STRING_ELT(R_NamespaceEnvSpec(top), 0));
  return strcmp(package, "cur") != 0 && strcmp(package, "data.table") != 0;
}

static bool is_idle(SEXP f, int hints) {
  return cur_site(R_ClosureExpr(f))->idle > (hints & MAY_BE_LONG ? PATIENCE_FOR_LONG : PATIENCE);
}

static bool is_worth_walking(SEXP f, int hints) {
  bool is_packaged = cur_scope(R_ClosureEnv(f), NULL, NULL).is_packaged;
  return (!is_packaged || hints & MAY_BE_LONG) && !is_idle(f, hints);
}

static bool mentions(SEXP code, SEXP name) {
  for (; TYPEOF(code) == LANGSXP || TYPEOF(code) == LISTSXP; code = CDR(code))
    if (mentions(CAR(code), name)) return true;
  return code == name;
}

static bool has_loop(SEXP code) {
  return mentions(code, Rf_install("for")) || mentions(code, Rf_install("while")) ||
         mentions(code, Rf_install("repeat"));
}

/* An extent, as in `k = ncol(r)`, is no use of one: to walk it would lose why a row has declined. */
static bool uses_parameter(SEXP code, SEXP formals) {
  if (TYPEOF(code) == LANGSXP && (CAR(code) == Rf_install("ncol") || CAR(code) == Rf_install("NCOL")))
    return false;
  while (formals != R_NilValue && !mentions(code, TAG(formals))) formals = CDR(formals);
  return TYPEOF(code) == LANGSXP && formals != R_NilValue;
}

/* Defaults such as `centre = mean(x)` are walked too, unless the function may look at them. */
static SEXP walking_formals(SEXP f, const scope *in) {
  SEXP formals = R_ClosureFormals(f), body = R_ClosureExpr(f), rest = formals;
  while (rest != R_NilValue && !uses_parameter(CAR(rest), formals)) rest = CDR(rest);
  if (rest == R_NilValue || mentions(body, Rf_install("formals")) ||
      mentions(body, Rf_install("sys.function")))
    return formals;
  SEXP copy = PROTECT(Rf_shallow_duplicate(formals));
  for (rest = copy; rest != R_NilValue; rest = CDR(rest))
    if (uses_parameter(CAR(rest), formals)) SETCAR(rest, cur_lazily(CAR(rest), in));
  UNPROTECT(1);
  return copy;
}

static SEXP closure_like(SEXP f, SEXP formals, SEXP body) {
  SEXP making = PROTECT(Rf_lang3(cur_base_function("function"), formals, body));
  SEXP made = PROTECT(Rf_eval(making, TYPEOF(f) == CLOSXP ? R_ClosureEnv(f) : R_GlobalEnv));
  if (TYPEOF(f) == CLOSXP) SHALLOW_DUPLICATE_ATTRIB(made, f);
  UNPROTECT(2);
  return made;
}

/* A primitive's copy is a closure of `...`. */
SEXP cur_entering_copy(SEXP f, int hints, const scope *in) {
  bool is_closure = TYPEOF(f) == CLOSXP;
  if (is_closure && !cur_is_walkable(f)) return f;
  SEXP formals = PROTECT(is_closure ? walking_formals(f, in) : Rf_list1(R_MissingArg));
  if (!is_closure) SET_TAG(formals, R_DotsSymbol);
  SEXP shown = PROTECT(is_closure ? R_ClosureExpr(f) : Rf_lang2(f, R_DotsSymbol));
  enum stub kind = is_closure && cur_dispatch_in(shown) ? ENTER_GENERIC : ENTER;
  SEXP copy = closure_like(f, formals, PROTECT(cur_stub(kind, shown, f, hints, in)));
  UNPROTECT(3);
  return copy;
}

/* A function that walked code has made has no byte code, where R's compiler would have given it
 * some. */
static SEXP byte_code_of(SEXP f) {
  SEXP body = R_ClosureBody(f);
  return TYPEOF(body) == LANGSXP
             ? R_ClosureBody(cur_compiled(body, "compiled_function", f, R_NilValue))
             : body;
}

/* Leaves `f` to R for good, if the variable `name` holds it or its `copy`. */
static void step_aside(SEXP name, SEXP env, SEXP f, SEXP copy) {
  variable holder = TYPEOF(name) == SYMSXP ? cur_variable(name, env) : (variable){UNDEFINED};
  bool holds = holder.state == KNOWN && TYPEOF(holder.value) == CLOSXP &&
               R_ClosureBody(holder.value) == R_ClosureBody(copy) &&
               R_ClosureEnv(holder.value) == R_ClosureEnv(copy);
  if (!holds || R_BindingIsLocked(name, holder.home)) return;
  if (TYPEOF(f) == CLOSXP && TYPEOF(R_ClosureBody(f)) == LANGSXP)
    f = closure_like(f, R_ClosureFormals(f), byte_code_of(f));
  cur_exchange_value(name, holder.home, PROTECT(f));
  UNPROTECT(1);
}

static int hints_of(SEXP call, SEXP row, const scope *in) {
  int hints = 0, impure = 0;
  bool minds_order = row && !cur_row_is(row, IS_IN_ORDER) && CDDR(call) != R_NilValue;
  for (SEXP rest = CDR(call); rest != R_NilValue; rest = CDR(rest)) {
    SEXP code = CAR(rest);
    if (!(hints & MAY_BE_LONG) && cur_may_be_long(code, in->env, in)) hints |= MAY_BE_LONG;
    if (row && !hints && (TYPEOF(code) == LANGSXP || !cur_is_pure(code, in->env)))
      hints |= HAS_CALLS;
    if (minds_order && !cur_is_pure(code, in->env)) impure++;
  }
  return hints | (impure > 1 ? ORDER_MATTERS : 0);
}

/* The first few arguments may have their `values` already. */
static SEXP call_closure(SEXP call, SEXP f, int hints, SEXP values, const scope *in) {
  SEXP row = cur_row_of(f), arguments = PROTECT(Rf_shallow_duplicate(CDR(call)));
  bool may_take_row = row && (hints || VECTOR_ELT(row, ROW_SIZE) != R_NilValue);
  if (may_take_row || cur_passage_of(f) || is_worth_walking(f, hints))
    f = cur_entering_copy(f, hints, in);
  else if (TYPEOF(R_ClosureBody(f)) == LANGSXP && cur_is_walkable(f) && is_idle(f, hints))
    step_aside(CAR(call), in->env, f, f);
  PROTECT(f);
  for (SEXP rest = arguments; rest != R_NilValue; rest = CDR(rest), values = CDR(values)) {
    bool is_known = values != R_NilValue && TYPEOF(CAR(rest)) == LANGSXP;
    SEXP known = PROTECT(is_known ? cur_quoted(CAR(values)) : R_NilValue);
    SETCAR(rest, is_known ? cur_shown_as(CAR(rest), known) : cur_lazily(CAR(rest), in));
    if (values != R_NilValue) SETCAR(values, R_NilValue);
    UNPROTECT(1);
  }
  SEXP value = cur_call_as_written(call, f, arguments, in);
  UNPROTECT(2);
  return value;
}

SEXP cur_call_closure(SEXP call, SEXP f, SEXP values, const scope *in) {
  return call_closure(call, f, hints_of(call, cur_row_of(f), in), values, in);
}

SEXP cur_walk_closure(SEXP call, SEXP f, const scope *in) {
  SEXP row = cur_row_of(f), values = PROTECT(Rf_list1(R_NilValue));
  int hints = hints_of(call, row, in);
  /* A helper that a package's function has made sees that function's data, as in kmeans(). */
  if (in->is_packaged && R_ClosureEnv(f) == in->env) hints |= MAY_BE_LONG;
  bool passes_on = f == cur_base_function("NextMethod") && hints & MAY_BE_LONG;
  if (passes_on) cur_reach_default(in);
  SEXP value = NULL;
  if (Rf_isS4(f)) value = cur_walk_generic(call, f, values, in);
  else if (hints & MAY_BE_LONG) value = cur_walk_directly(call, row, values, in);
  if (!value) value = call_closure(call, f, hints, CDR(values), in);
  if (passes_on) cur_restore_method();
  for (; values != R_NilValue; values = CDR(values)) SETCAR(values, R_NilValue);
  UNPROTECT(1);
  return value;
}

/* A copy that lapply() or its like was given puts the function itself back in its place. */
static void leave_caller(SEXP f, SEXP frame) {
  SEXP call = PROTECT(cur_call_of(frame));
  SEXP copy = PROTECT(Rf_eval(PROTECT(Rf_lang1(cur_base_function("sys.function"))), frame));
  step_aside(CAR(call), cur_caller_of(frame), f, copy);
  UNPROTECT(3);
}

static bool has_long_argument(SEXP formals, SEXP frame, const scope *in) {
  for (; formals != R_NilValue; formals = CDR(formals))
    if (cur_may_be_long(TAG(formals), frame, in)) return true;
  return false;
}

static SEXP enter_primitive(SEXP f, SEXP frame, site *caller) {
  scope in = cur_scope(frame, cur_site(f), R_NilValue);
  in.at->caller = caller;
  if (cur_run.is_active && (in.at->idle += COST_OF_ENTERING) > PATIENCE) leave_caller(f, frame);
  SEXP call = PROTECT(Rf_lang2(f, R_DotsSymbol));
  SEXP value = cur_run.is_active ? cur_walk_call(call, &in) : Rf_eval(call, frame);
  UNPROTECT(1);
  return value;
}

/* Gives the value of the row of `f`, or of its body if that is walked. NULL if R is to run it. */
static SEXP enter(SEXP f, int hints, SEXP frame, site *caller, row_call *it) {
  scope own = cur_scope(frame, cur_site(R_ClosureExpr(f)), Rf_getAttrib(f, Rf_install("srcref")));
  scope outside = cur_scope(cur_caller_of(frame), caller, R_NilValue);
  SEXP passage = cur_passage_of(f);
  own.at->caller = caller;
  own.at->is_passage = passage || (hints & IS_PASSED && caller->is_passage);
  /* lm() and its like evaluate code of their own in the user's frame. */
  outside.is_foreign = outside.is_packaged && !(hints & IS_PASSED) && !caller->is_passage;
  if (hints & IS_PASSED && has_long_argument(R_ClosureFormals(f), frame, &own))
    hints |= MAY_BE_LONG;
  if (hints & IS_PASSED && !passage && (own.at->idle += COST_OF_ENTERING, is_idle(f, hints))) {
    leave_caller(f, frame);
    return NULL;
  }
  *it = (row_call){.row = cur_row_of(f), .caller = outside.env};
  if (it->row) {
    SEXP value = cur_try_in_frame(it, f, hints, frame, &outside);
    if (value) return own.at->idle = 0, value;
    if (it->is_left_to_r || (hints & ORDER_MATTERS && !it->values)) hints |= MAY_BE_LONG;
    else if (it->values) hints &= ~MAY_BE_LONG;
  }
  if (f == cur_base_function("mapply") && cur_has_many_items(frame)) return NULL;
  bool opens_passage = passage && LENGTH(passage) > 0 && !it->is_left_to_r;
  for (int k = 0; opens_passage && k < LENGTH(passage); k++)
    cur_open_passage(VECTOR_ELT(passage, k), hints, frame, &outside);
  if (passage && !opens_passage) hints |= MAY_BE_LONG;
  if (opens_passage || !is_worth_walking(f, hints)) return NULL;
  if (!cur_dispatch_in(R_ClosureExpr(f))) return cur_walk(R_ClosureExpr(f), &own);
  cur_follow_dispatch(f, frame, &own);
  return NULL;
}

/* The body of a copy of `f`. */
SEXP cur_enter(SEXP f, int hints, SEXP frame, site *caller) {
  cur_restore_method();
  if (TYPEOF(f) != CLOSXP) return enter_primitive(f, frame, caller);
  if (!cur_run.is_active || cur_is_deep()) return Rf_eval(R_ClosureBody(f), frame);
  if (f == cur_base_function("do.call")) return cur_do_call(f, frame, caller);
  SEXP value = enter(f, hints, frame, caller, &(row_call){0});
  if (value) return value;
  return Rf_eval(is_idle(f, hints) || has_loop(R_ClosureBody(f)) ? byte_code_of(f) : R_ClosureBody(f), frame);
}

/* The start of the body of a copy of a generic. Under Rprof(), R refuses UseMethod() from inside a
 * routine, so the stub goes on to run the generic itself, unless this has returned from it. */
void cur_enter_generic(SEXP f, int hints, SEXP frame, site *caller) {
  cur_restore_method();
  row_call it = {0};
  SEXP value = cur_run.is_active && !cur_is_deep() ? enter(f, hints, frame, caller, &it) : NULL;
  if (!value) return;
  SEXP code = PROTECT(cur_evaluated(R_ClosureExpr(f), PROTECT(value), frame));
  if (it.is_invisible) code = Rf_lang2(cur_base_function("invisible"), code);
  Rf_eval(PROTECT(Rf_lang2(cur_base_function("return"), PROTECT(code))), frame);
  UNPROTECT(4);
}
