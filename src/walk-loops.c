/* Walking a loop for as long as it shows long work, and then handing the rest to R's byte code. */
#include "walk.h"

/* How many calls are walked with no long work. The last few turns may be the large ones. */
enum { PATIENCE = 1000, FEW_TURNS = 16, PATIENCE_FOR_FEW = 10000 };

typedef struct {
  SEXP call;
  scope in;
  bool has_test, is_handed_over;
  /* Those that have begun, and all that there will be, or -1. */
  R_xlen_t turns, length;
} loop;

static bool is_idle(const loop *it) {
  bool ends_soon = it->length >= 0 && it->length - it->turns <= FEW_TURNS;
  return it->in.at->idle > (ends_soon ? PATIENCE_FOR_FEW : PATIENCE);
}

static SEXP leave_loop(SEXP env) {
  return Rf_eval(PROTECT(Rf_lang1(cur_base_function("break"))), env);
}

static bool passes_test(const loop *it) {
  SEXP test = PROTECT(cur_walk(CADR(it->call), &it->in));
  int truth = cur_is_numbers(test) && XLENGTH(test) == 1 ? Rf_asLogical(test) : NA_LOGICAL;
  if (truth == NA_LOGICAL) {
    /* R's own `while` has the error for it, or else reads text such as "true". */
    SEXP copy = PROTECT(Rf_shallow_duplicate(it->call));
    SETCADR(copy, cur_evaluated(CADR(copy), test, it->in.env));
    truth = TYPEOF(test) == STRSXP || TYPEOF(test) == RAWSXP || TYPEOF(test) == CPLXSXP;
    truth = truth && XLENGTH(test) == 1 ? Rf_asLogical(test) : NA_LOGICAL;
    if (truth == NA_LOGICAL) truth = (Rf_eval(copy, it->in.env), false);
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return truth;
}

/* One turn. R's own loop calls it, so that `break` and `next` find their way. */
SEXP cur_iterate(SEXP state) {
  loop *it = R_ExternalPtrAddr(state);
  if ((it->is_handed_over = is_idle(it))) return leave_loop(it->in.env);
  it->turns++;
  it->in.at->idle++;
  if (it->has_test && !passes_test(it)) return leave_loop(it->in.env);
  return cur_walk(CAR(Rf_nthcdr(it->call, Rf_length(it->call) - 1)), &it->in);
}

/* What the `for` loop that is being handed over has left. */
static SEXP items_left;

SEXP cur_items_left(void) { return items_left; }

static SEXP hand_over(const loop *it, SEXP items) {
  SEXP env = it->in.env, code = PROTECT(Rf_shallow_duplicate(it->call));
  if (cur_run.is_explained) cur_explain_loop(it->call, &it->in);
  if (it->length < 0 || it->length - it->turns > PATIENCE)
    cur_bring_home(CAR(Rf_nthcdr(it->call, Rf_length(it->call) - 1)), env);
  if (items) {
    SEXP done = PROTECT(Rf_ScalarReal(it->turns));
    SEXP is_range = Rf_ScalarLogical(cur_is_sequence(items));
    items = cur_call(Rf_lang4(Rf_install("items_after"), cur_quoted(items), done, is_range));
    UNPROTECT(1);
    PROTECT(items);
    SETCADDR(code, Rf_lang1(cur_call(Rf_install("items_left"))));
  }
  SEXP compiled = cur_compiled(it->call, "compiled_loop", code, env);
  items_left = items;
  Rf_eval(Rf_install("loop"), PROTECT(Rf_eval(compiled, env)));
  UNPROTECT(items ? 3 : 2);
  return cur_invisibly(R_NilValue);
}

SEXP cur_walk_loop(SEXP call, SEXP op, const scope *in) {
  bool is_for = Rf_length(call) == 4;
  loop it = {call, *in, Rf_length(call) == 3, false, 0, -1};
  SEXP items = PROTECT(is_for ? cur_walk(CADDR(call), in) : R_NilValue), value;
  if (is_for && (!Rf_isVector(items) || TYPEOF(CADR(call)) != SYMSXP)) {
    SEXP copy = PROTECT(Rf_shallow_duplicate(call));
    SETCADDR(copy, cur_evaluated(CADDR(call), items, in->env));
    value = Rf_eval(copy, in->env);
    UNPROTECT(2);
    return value;
  }
  if (is_for) it.length = XLENGTH(items);
  it.in.at = cur_site(call);
  it.in.at->caller = in->at;
  it.in.at->is_long_loop = it.length < 0 || it.length > FEW_TURNS;
  SEXP state = PROTECT(R_MakeExternalPtr(&it, R_NilValue, R_NilValue));
  SEXP turn = PROTECT(cur_stub(ITERATE, call, state, 0, in));
  SEXP quoted = PROTECT(cur_quoted(items));
  SEXP driver =
      is_for ? Rf_lang4(op, CADR(call), quoted, turn) : Rf_lang2(cur_base_function("repeat"), turn);
  value = Rf_eval(PROTECT(driver), in->env);
  if (it.is_handed_over) value = hand_over(&it, is_for ? items : NULL);
  SETCADR(quoted, R_NilValue);
  UNPROTECT(5);
  return value;
}
