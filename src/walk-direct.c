/* Usual calls that the walker makes without calling R's function at all, and reductions that share a
 * kernel since they are arguments of one call.
 *
 * The walker then evaluates the arguments itself. Only those that are at hand allow that. If the call
 * proves not to be usual, R's function gets the values that were found. */
#include "walk.h"

static bool are_at_hand(SEXP arguments, SEXP env) {
  for (; arguments != R_NilValue; arguments = CDR(arguments))
    if (!cur_is_at_hand(CAR(arguments), env)) return false;
  return true;
}

/* Evaluates the arguments into the pairlist after `values`. False if it stopped after the first, which
 * has a class or another method, and so may not want the rest. */
static bool evaluate(row_call *it, SEXP values, const scope *in) {
  for (SEXP rest = CDR(it->call), last = values; rest != R_NilValue; rest = CDR(rest)) {
    last = SETCDR(last, Rf_list1(cur_walk(CAR(rest), in)));
    SET_TAG(last, TAG(rest));
    if (last != CDR(values)) continue;
    bool is_generic = cur_row_is(it->row, IS_GENERIC);
    if (Rf_isObject(CAR(last))) return false;
    if (is_generic && !cur_is_on_device(CAR(last))) return false;
    if (is_generic && cur_row_has_other_method(it->row, CAR(last), in->env)) return false;
  }
  it->values = CDR(values);
  it->codes = CDR(it->call);
  for (values = it->values; values != R_NilValue; values = CDR(values))
    if (cur_is_on_device(CAR(values))) return true;
  return false;
}

static bool has_direct_form(SEXP call, SEXP row) {
  return row && VECTOR_ELT(row, ROW_NATIVE) != R_NilValue && !cur_row_is(row, HAS_BRANCHES) &&
         CDR(call) != R_NilValue && TAG(CDR(call)) == R_NilValue;
}

/* For a closure's call. NULL if it is still to be made, with any `values` that have been added. */
SEXP cur_walk_directly(SEXP call, SEXP row, SEXP values, const scope *in) {
  row_call it = {.row = row, .call = call, .caller = in->env, .is_direct = true};
  bool can_be_direct = has_direct_form(call, row) && are_at_hand(CDR(call), in->env);
  return can_be_direct && evaluate(&it, values, in) ? cur_try_row(&it, in) : NULL;
}

typedef struct {
  SEXP call, argument;
  const scope *in;
} generic_argument;

static SEXP walk_argument(void *data) {
  const generic_argument *it = data;
  return cur_walk(it->argument, it->in);
}

/* R adds to the message of an error in an argument of an S4 generic, so it is made to meet that too. */
static SEXP fail_as_r_does(SEXP error, void *data) {
  const generic_argument *it = data;
  return (void)error, Rf_eval(it->call, it->in->env);
}

/* The same for a call of the S4 generic `f`. The row is left to find out which method R would take. */
SEXP cur_walk_generic(SEXP call, SEXP f, SEXP values, const scope *in) {
  row_call it = {.row = cur_row_behind_generic(f), .call = call, .caller = in->env, .generic = f};
  if (!it.row || CDR(call) == R_NilValue || !are_at_hand(CDR(call), in->env)) return NULL;
  if (VECTOR_ELT(it.row, ROW_SIZE) == R_NilValue && !cur_may_be_long(call, in->env, in)) return NULL;
  for (SEXP rest = CDR(call), last = values; rest != R_NilValue; rest = CDR(rest)) {
    generic_argument next = {call, CAR(rest), in};
    SEXP value = R_withCallingErrorHandler(walk_argument, &next, fail_as_r_does, &next);
    last = SETCDR(last, Rf_list1(value));
    SET_TAG(last, TAG(rest));
    if (!cur_row_takes(it.row, CAR(last))) return NULL;
  }
  it.values = CDR(values);
  it.codes = CDR(call);
  bool has_method = cur_row_is(it.row, IS_GENERIC) && cur_row_has_other_method(it.row, CAR(it.values), in->env);
  return has_method ? NULL : cur_try_row(&it, in);
}

static SEXP callee_of(SEXP code, SEXP env) {
  bool is_named = TYPEOF(code) == LANGSXP && TYPEOF(CAR(code)) == SYMSXP;
  return is_named ? cur_behind_version(cur_function_named(CAR(code), env)) : R_NilValue;
}

/* Its row, if it is a call of a reduction. */
static SEXP reduction_in(SEXP code, SEXP env) {
  SEXP row = TYPEOF(code) == LANGSXP ? cur_row_of(callee_of(code, env)) : NULL;
  bool is_reduction = row && cur_is_kind(VECTOR_ELT(row, ROW_NATIVE), "reduction");
  return is_reduction && has_direct_form(code, row) ? row : NULL;
}

static bool has_several_reductions(SEXP arguments, const scope *in) {
  int calls = 0, reductions = 0;
  for (SEXP rest = arguments; rest != R_NilValue; rest = CDR(rest))
    calls += TYPEOF(CAR(rest)) == LANGSXP;
  for (SEXP rest = arguments; calls > 1 && rest != R_NilValue; rest = CDR(rest))
    reductions += reduction_in(CAR(rest), in->env) && cur_may_be_long(CAR(rest), in->env, in);
  return reductions > 1 && are_at_hand(arguments, in->env);
}

static SEXP finish(SEXP call, SEXP values, const scope *in) {
  SEXP f = callee_of(call, in->env);
  if (TYPEOF(f) == CLOSXP) return cur_call_closure(call, f, values, in);
  bool has_all = Rf_length(values) == Rf_length(CDR(call));
  return cur_finish_primitive(call, has_all ? cur_row_of(f) : NULL, values, CDR(call), in);
}

/* Evaluates a primitive's `arguments` into the pairlists that end at `values` and `codes`, if several
 * are reductions. Until those are made, each has the pairlist of its own arguments for a value. */
bool cur_reduce_together(SEXP arguments, SEXP values, SEXP codes, const scope *in) {
  if (cur_run.is_explained || !has_several_reductions(arguments, in)) return false;
  SEXP calls = PROTECT(Rf_allocVector(VECSXP, Rf_length(arguments))), last = values;
  for (int k = 0; k < LENGTH(calls); k++) {
    SEXP rest = Rf_nthcdr(arguments, k), code = CAR(rest);
    row_call it = {.row = reduction_in(code, in->env), .call = code, .caller = in->env};
    last = SETCDR(last, Rf_list1(it.row ? R_NilValue : cur_walk(code, in)));
    SET_TAG(last, TAG(rest));
    codes = SETCDR(codes, Rf_list1(code));
    if (!it.row) continue;
    SEXP own = SETCAR(last, Rf_list1(R_NilValue)), parts = NULL;
    survey found = {0};
    if (evaluate(&it, own, in) && cur_is_for_device(&it, &found, in)) parts = cur_as_usual_call(&it, &found);
    if (parts) SET_VECTOR_ELT(calls, k, parts), cur_note_success(&it, &found, in);
    else SETCAR(last, finish(code, CDR(own), in));
  }
  SEXP answers = cur_usual_reductions(calls);
  if (TYPEOF(answers) == LANGSXP) answers = cur_call(Rf_lang3(Rf_install("reported_reductions"), CAR(answers), calls));
  PROTECT(answers);
  for (int k = 0; k < LENGTH(calls); k++, arguments = CDR(arguments)) {
    values = CDR(values);
    if (VECTOR_ELT(calls, k) == R_NilValue) continue;
    cur_release_items(VECTOR_ELT(VECTOR_ELT(calls, k), 1));
    SEXP answer = answers == R_NilValue ? answers : VECTOR_ELT(answers, k);
    SETCAR(values, answer != R_NilValue ? answer : finish(CAR(arguments), CDR(CAR(values)), in));
  }
  UNPROTECT(2);
  return true;
}
