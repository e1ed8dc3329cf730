/* A run of the walker: how it starts and ends, and what it remembers meanwhile. */
#include <stdint.h>
#include <string.h>

#include "walk.h"

run_state cur_run;

enum { SITES = 1 << 14 };
/* The walker's own frames must not use up a stack on which R's would fit. */
enum { MOST_STACK_BYTES = 1 << 20 };

/* The first is where a run starts. The second serves when there is no room, and is always idle. */
static site sites[SITES];
static unsigned run_number;
static int sites_used;
/* A pairlist of byte code, each after the code that it is for. */
static SEXP compiled;

int cur_site_place(const site *at) { return at - sites; }

site *cur_site(SEXP code) {
  size_t place = (uintptr_t)code * 0x9E3779B97F4A7C15u >> 50;
  for (;; place = (place + 1) % SITES) {
    site *at = &sites[place];
    if (place < 2) continue;
    if (at->run == run_number && at->code == code) return at;
    if (at->run == run_number) continue;
    if (sites_used > SITES / 2) return sites[1] = (site){.idle = 1 << 30}, &sites[1];
    sites_used++;
    *at = (site){.code = code, .run = run_number};
    return at;
  }
}

/* R gives a copy of a closure's call each time, so a call is known by its parts. */
site *cur_site_of_call(SEXP call) {
  uintptr_t key = 0;
  for (; call != R_NilValue; call = CDR(call)) key = key * 31 + (uintptr_t)CAR(call);
  return cur_site((SEXP)(key | 1));
}

void cur_note_gain(site *at) {
  /* Recursion makes a circle of callers. */
  for (int depth = 0; at && depth < 64; depth++, at = at->caller) {
    at->idle = 0;
    at->has_gained = true;
  }
}

bool cur_is_deep(void) {
  return (size_t)__builtin_frame_address(0) + MOST_STACK_BYTES < cur_run.stack_start;
}

scope cur_scope(SEXP env, site *at, SEXP srcref) {
  SEXP top = Rf_topenv(R_NilValue, env);
  /* Tests run beneath a copy of their package's namespace, and count as the user's code. */
  bool is_packaged =
      top == R_BaseNamespace || (R_IsNamespaceEnv(top) && R_EnvironmentIsLocked(top));
  return (scope){env, at, srcref, is_packaged};
}

/* What the R function `compiling` gives for `code`, which is kept under `key` until the run ends.
 */
SEXP cur_compiled(SEXP key, const char *compiling, SEXP code, SEXP env) {
  for (SEXP rest = CDR(compiled); rest != R_NilValue; rest = CDR(rest))
    if (CAAR(rest) == key) return CDAR(rest);
  SEXP made = cur_call(Rf_lang3(Rf_install(compiling), PROTECT(cur_quoted(code)), env));
  SETCDR(compiled, Rf_cons(Rf_cons(key, PROTECT(made)), CDR(compiled)));
  UNPROTECT(2);
  return made;
}

SEXP cur_walk_setup(SEXP routines, SEXP rows, SEXP passages) {
  if (!compiled) R_PreserveObject(compiled = Rf_cons(R_NilValue, R_NilValue));
  cur_code_setup(routines);
  cur_rows_setup(rows);
  cur_passages_setup(passages);
  return R_NilValue;
}

/* Gives the state that `cur_walk_end()` must put back. */
SEXP cur_walk_begin(SEXP threshold, SEXP is_automatic, SEXP is_explained) {
  SEXP outer = Rf_allocVector(RAWSXP, sizeof cur_run);
  memcpy(RAW(outer), &cur_run, sizeof cur_run);
  if (!cur_run.is_active) {
    run_number++;
    sites_used = 0;
    cur_run = (run_state){.is_active = true, .stack_start = (size_t)__builtin_frame_address(0)};
  }
  cur_run.threshold = Rf_asReal(threshold);
  cur_run.is_automatic = Rf_asLogical(is_automatic);
  cur_run.is_explained |= Rf_asLogical(is_explained);
  cur_run.has_mark = cur_run.is_device_checked = false;
  return outer;
}

/* Gives whether this was the outermost run. */
SEXP cur_walk_end(SEXP outer) {
  cur_restore_method();
  cur_set_running(R_NilValue, R_NilValue);
  memcpy(&cur_run, RAW(outer), sizeof cur_run);
  if (!cur_run.is_active) SETCDR(compiled, R_NilValue);
  return Rf_ScalarLogical(!cur_run.is_active);
}

SEXP cur_walk_has_mark(void) { return Rf_ScalarLogical(cur_run.has_mark); }

/* Walks the argument `code` of the calling function. */
SEXP cur_walk_argument(SEXP external, SEXP op, SEXP arguments, SEXP frame) {
  (void)external, (void)op, (void)arguments;
  SEXP name = Rf_install("code");
  variable given = cur_variable(name, frame);
  if (given.state != DELAYED) return Rf_eval(name, frame);
  scope in = cur_scope(given.scope, &sites[0], R_NilValue);
  return cur_walk(given.value, &in);
}

static SEXP without_mark(SEXP name, SEXP frame) {
  SEXP value = PROTECT(Rf_eval(name, frame));
  if (cur_run.is_active && Rf_asLogical(cur_may_hold_ours(value))) {
    SEXP plain =
        cur_call(Rf_lang3(Rf_install("with_marks"), cur_quoted(value), Rf_ScalarLogical(0)));
    cur_run.has_mark |= plain != R_NilValue;
    if (plain != R_NilValue) value = plain;
  }
  UNPROTECT(1);
  return value;
}

/* Where code from `cur_stub()` arrives. It may have outlived its run. */
SEXP cur_run_stub(SEXP external, SEXP op, SEXP arguments, SEXP env) {
  (void)external, (void)op;
  SEXP task = CADR(arguments), subject = VECTOR_ELT(task, 1);
  const int *numbers = INTEGER(VECTOR_ELT(task, 0));
  scope in = cur_scope(env, &sites[numbers[2]], VECTOR_ELT(task, 2));
  switch (numbers[0]) {
  case ENTER: return cur_enter(subject, numbers[1], env, in.at);
  case ENTER_GENERIC: return cur_enter_generic(subject, numbers[1], env, in.at), R_NilValue;
  case ITERATE: return cur_iterate(subject);
  case UNMARK: return without_mark(CAR(subject), CDR(subject));
  default:
    in.is_foreign = numbers[1];
    return cur_run.is_active ? cur_walk(subject, &in) : Rf_eval(subject, env);
  }
}

/* Adds to a pairlist the argument `name` of `frame`, whose code is `code`, without its marks. */
static SEXP pass_on(SEXP last, SEXP name, SEXP tag, SEXP code, SEXP frame, const scope *in) {
  last = SETCDR(last, Rf_cons(R_MissingArg, R_NilValue));
  SET_TAG(last, tag);
  /* One that is missing further up must be so in the function too. */
  if (cur_is_missing(name, frame)) return SETCAR(last, code), last;
  SETCAR(last, cur_stub(UNMARK, code, PROTECT(Rf_cons(name, frame)), 0, in));
  UNPROTECT(1);
  return last;
}

/* NextMethod() needs the frame that R dispatched to, so the body runs there, and marks stay on. */
static SEXP walk_as_method(SEXP f, SEXP frame) {
  Rf_eval(PROTECT(Rf_lang3(cur_base_function("parent.env<-"), frame, R_ClosureEnv(f))), R_BaseEnv);
  UNPROTECT(1);
  scope in = cur_scope(frame, &sites[0], R_NilValue);
  return cur_walk(R_ClosureExpr(f), &in);
}

/* Passes the call of a function from as_cuda(f) on to `f`. The arguments are `f` and that frame. */
SEXP cur_walk_function(SEXP external, SEXP op, SEXP given, SEXP env) {
  (void)external, (void)op, (void)env;
  SEXP f = CADR(given), frame = CADDR(given), caller = cur_caller_of(frame);
  if (TYPEOF(f) == CLOSXP && R_existsVarInFrame(frame, Rf_install(".Generic")))
    return walk_as_method(f, frame);
  scope in = cur_scope(caller, &sites[0], R_NilValue);
  bool is_by_place = true;
  SEXP arguments = PROTECT(Rf_cons(R_NilValue, R_NilValue)), last = arguments;
  SEXP formals = TYPEOF(f) == CLOSXP ? R_ClosureFormals(f) : Rf_cons(R_MissingArg, R_NilValue);
  if (TYPEOF(f) != CLOSXP) SET_TAG(formals, R_DotsSymbol);
  for (PROTECT(formals); formals != R_NilValue; formals = CDR(formals)) {
    SEXP name = TAG(formals);
    bool is_left_out =
        name != R_DotsSymbol && cur_is_missing(name, frame) && !cur_is_given(name, frame);
    /* A generic passes names on to its methods, whose parameters may have others. */
    is_by_place &= name != R_DotsSymbol && !is_left_out;
    if (is_left_out) continue;
    SEXP codes = PROTECT(cur_codes_of(name, frame));
    for (int k = 1; codes != R_NilValue; codes = CDR(codes), k++) {
      bool is_dots = name == R_DotsSymbol;
      last = pass_on(last, is_dots ? cur_dots_name(k) : name,
                     is_dots       ? TAG(codes)
                     : is_by_place ? R_NilValue
                                   : name,
                     CAR(codes), frame, &in);
    }
    UNPROTECT(1);
  }
  SEXP call = PROTECT(Rf_eval(PROTECT(Rf_lang1(cur_base_function("sys.call"))), frame));
  SEXP copy = PROTECT(cur_entering_copy(f, MAY_BE_LONG, &in));
  SEXP value = cur_call_as_written(call, copy, CDR(arguments), &in);
  UNPROTECT(5);
  return value;
}
