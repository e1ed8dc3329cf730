/* Evaluating the arguments of one of the table's closures, in its frame, in order to try its row.
 */
#include "walk.h"

/* Evaluates the arguments that were given in `frame`, or only the first, into the call's lists. */
static void gather(row_call *it, SEXP formals, SEXP frame, bool is_first_only) {
  SEXP values = it->values, codes = it->codes;
  for (; formals != R_NilValue; formals = is_first_only ? R_NilValue : CDR(formals)) {
    SEXP name = TAG(formals);
    if (name == R_DotsSymbol) {
      values = cur_append_dots(values, frame);
    } else if (!cur_is_missing(name, frame)) {
      values = SETCDR(values, Rf_cons(Rf_eval(name, frame), R_NilValue));
      SET_TAG(values, name);
    } else {
      continue;
    }
    SETCDR(codes, cur_codes_of(name, frame));
    while (CDR(codes) != R_NilValue) codes = CDR(codes);
  }
}

/* ifelse() evaluates a branch only if some element takes it. False if the call is for R. */
static bool gather_branches(row_call *it, int hints, SEXP frame, const scope *in) {
  SEXP names[] = {Rf_install("yes"), Rf_install("no")}, test = CAR(it->values), taken = NULL;
  if (!cur_is_numbers(test) || XLENGTH(test) < 2 || cur_has_own_class(test) ||
      !(cur_is_long(test, in) || hints & MAY_BE_LONG))
    return false;
  bool takes_both = cur_run.has_mark && Rf_asLogical(cur_may_take_both(frame, it->caller));
  if (!takes_both) {
    row_call counting = *it;
    counting.row = cur_branches_row();
    taken = cur_is_on_device(test) ? cur_try_row(&counting, in)
                                   : cur_call(Rf_lang2(Rf_install("taken_on_host"), test));
    if (!taken) return false;
  }
  PROTECT(taken ? taken : R_NilValue);
  SEXP values = it->values, codes = it->codes;
  for (int k = 0; k < 2; k++) {
    bool is_taken = takes_both || LOGICAL(taken)[k];
    if (is_taken && cur_is_missing(names[k], frame)) return UNPROTECT(1), false;
    SEXP branch = is_taken ? Rf_eval(names[k], frame) : Rf_ScalarLogical(NA_LOGICAL);
    values = SETCDR(values, Rf_cons(branch, R_NilValue));
    codes = SETCDR(codes, cur_codes_of(names[k], frame));
  }
  UNPROTECT(1);
  return true;
}

bool cur_row_has_other_method(SEXP row, SEXP object, SEXP caller) {
  return cur_has_other_method(VECTOR_ELT(row, ROW_FUNCTION), VECTOR_ELT(row, ROW_NAME), object, caller);
}

/* Whether an argument was given, but is missing further up. Only R's function knows if that
 * matters. */
static bool has_missing_argument(SEXP formals, SEXP frame) {
  for (; formals != R_NilValue; formals = CDR(formals))
    if (TAG(formals) != R_DotsSymbol && cur_is_given(TAG(formals), frame) &&
        cur_is_missing(TAG(formals), frame))
      return true;
  return false;
}

SEXP cur_try_in_frame(row_call *it, SEXP f, int hints, SEXP frame, const scope *in) {
  if (hints & ORDER_MATTERS && !cur_row_is(it->row, IS_IN_ORDER)) {
    cur_keep_on_host("its arguments must be computed in R's order, unless each is a variable", in);
    return NULL;
  }
  SEXP formals = R_ClosureFormals(f), value = NULL;
  if ((it->is_left_to_r = has_missing_argument(formals, frame))) return NULL;
  bool is_lazy = cur_row_is(it->row, HAS_BRANCHES);
  if (cur_row_is(it->row, IS_GENERIC)) {
    /* Another class's method may not evaluate the rest. */
    SEXP first = TAG(formals) == R_DotsSymbol ? cur_dots_name(1) : TAG(formals);
    if (cur_is_missing(first, frame)) return NULL;
    SEXP object = Rf_eval(first, frame);
    if (!cur_row_takes(it->row, object)) return NULL;
    if (cur_row_has_other_method(it->row, object, it->caller)) return NULL;
  }
  SEXP values = it->values = PROTECT(Rf_list1(R_NilValue));
  it->codes = PROTECT(Rf_list1(R_NilValue));
  gather(it, formals, frame, is_lazy);
  it->values = CDR(it->values);
  it->codes = CDR(it->codes);
  it->call = PROTECT(cur_call_of(frame));
  if (it->values != R_NilValue && (!is_lazy || gather_branches(it, hints, frame, in)))
    value = cur_try_row(it, in);
  for (; values != R_NilValue; values = CDR(values)) SETCAR(values, R_NilValue);
  UNPROTECT(3);
  return value;
}
