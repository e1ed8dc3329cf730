/* The figures of cuda_explain(). Totals only grow, and each of the user's calls claims what the
 * calls inside it have not, so one that never returns upsets nothing. */
#include <time.h>

#include "walk.h"

enum { SECONDS, UPLOADED, DOWNLOADED, GAINS, HOST_VECTORS, REASONS, LOOPS, ROUTINES, CALLS, FIGURES };

/* In src/rust/bridge/timing.rs. */
void cur_finish_work(void);
double cur_bytes_moved(bool is_download);

static double counted[FIGURES], claimed[FIGURES];
/* The last reason, and then a list for each call: its code, srcref, reason and figures. */
static SEXP records;

static void read_unclaimed(double *figures) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  counted[SECONDS] = now.tv_sec + 1e-9 * now.tv_nsec;
  counted[UPLOADED] = cur_bytes_moved(false);
  counted[DOWNLOADED] = cur_bytes_moved(true);
  for (int k = 0; k < FIGURES; k++) figures[k] = counted[k] - claimed[k];
}

/* Starts a new list of records, or goes back to the `earlier` one. Gives the one that it leaves. */
SEXP cur_explain_swap(SEXP earlier) {
  SEXP left = PROTECT(records ? records : R_NilValue);
  if (records) R_ReleaseObject(records);
  R_PreserveObject(records = earlier == R_NilValue ? Rf_list1(R_NilValue) : earlier);
  UNPROTECT(1);
  return left;
}

void cur_explain_gain(void) { counted[GAINS]++; }

SEXP cur_explain_reason(SEXP reason) {
  if (cur_run.is_explained) SETCAR(records, reason), counted[REASONS]++;
  return R_NilValue;
}

void cur_explain_loop(SEXP loop, const scope *in) {
  if (in->is_packaged) return;
  for (SEXP rest = CDR(loop); rest != R_NilValue; rest = CDR(rest))
    if (cur_may_be_long(CAR(rest), in->env, in)) counted[LOOPS]++;
}

static const char no_kernel[] = "cur has no kernel for it";

/* Compiled code that is given a long vector among these `values` does its work on the host, unless it
 * `has_row`. Then such code before it only prepared for it, as in lm(). */
void cur_explain_routine(SEXP values, bool has_row, const scope *in) {
  while (values != R_NilValue && !cur_holds_long(CAR(values), in)) values = CDR(values);
  if (values == R_NilValue) return;
  counted[ROUTINES] += has_row;
  if (!has_row) cur_explain_reason(Rf_mkString(no_kernel));
  else if (cur_is_kind(CAR(records), no_kernel)) SETCAR(records, R_NilValue);
}

static void record(SEXP call, SEXP srcref, const double *own) {
  SEXP last = records;
  while (CDR(last) != R_NilValue && VECTOR_ELT(CADR(last), 0) != call) last = CDR(last);
  if (CDR(last) == R_NilValue) {
    SEXP made = CAR(SETCDR(last, Rf_list1(Rf_allocVector(VECSXP, 4))));
    SET_VECTOR_ELT(made, 0, call);
    SET_VECTOR_ELT(made, 1, srcref);
    SET_VECTOR_ELT(made, 3, Rf_allocVector(REALSXP, FIGURES));
    for (int k = 0; k < FIGURES; k++) REAL(VECTOR_ELT(made, 3))[k] = 0;
  }
  if (own[REASONS] > 0) SET_VECTOR_ELT(CADR(last), 2, CAR(records));
  for (int k = 0; k < FIGURES; k++) REAL(VECTOR_ELT(CADR(last), 3))[k] += k == CALLS ? 1 : own[k];
}

static bool is_long_on_host(SEXP x, const scope *in) {
  if (cur_is_frame(x) && XLENGTH(x) > 0) x = VECTOR_ELT(x, 0);
  return Rf_isVectorAtomic(x) && XLENGTH(x) >= cur_least_length(in) && !cur_is_sequence(x) &&
         (!cur_is_on_device(x) || cur_vector_is_on_host(x));
}

/* Whether a call does work itself, and does not only lead to other calls. */
static bool does_work(SEXP call, const scope *in) {
  if (TYPEOF(CAR(call)) != SYMSXP)
    return TYPEOF(CAR(call)) == LANGSXP && CAAR(call) == R_DoubleColonSymbol;
  SEXP f = cur_function_named(CAR(call), in->env);
  if (TYPEOF(f) == CLOSXP) return cur_scope(R_ClosureEnv(f), NULL, NULL).is_packaged;
  bool assigns =
      f == cur_base_function("<-") || f == cur_base_function("=") || f == cur_base_function("<<-");
  if (assigns) return TYPEOF(CADR(call)) == LANGSXP && CAR(CADR(call)) == R_BracketSymbol;
  return cur_row_of(f) || (TYPEOF(f) == BUILTINSXP && f != cur_base_function("("));
}

SEXP cur_walk_explained(SEXP call, const scope *in) {
  double before[FIGURES], own[FIGURES];
  bool works = does_work(call, in);
  read_unclaimed(before);
  for (SEXP rest = CDR(call); works && rest != R_NilValue; rest = CDR(rest))
    counted[HOST_VECTORS] += is_long_on_host(cur_item_at(CAR(rest), in->env), in);
  SEXP value = PROTECT(cur_walk_call(call, in));
  bool gives_host_vector = is_long_on_host(value, in);
  if (counted[GAINS] - claimed[GAINS] > before[GAINS]) cur_finish_work();
  counted[HOST_VECTORS] += gives_host_vector;
  read_unclaimed(own);
  for (int k = 0; k < FIGURES; k++) claimed[k] += own[k] -= before[k];
  bool has_moved = own[UPLOADED] + own[DOWNLOADED] >= 4 * cur_least_length(in);
  if (own[GAINS] + own[LOOPS] > 0 || has_moved || (works && own[HOST_VECTORS] + own[REASONS] > 0))
    record(call, in->srcref, own);
  /* The call that takes this value has handled it too. */
  counted[HOST_VECTORS] += gives_host_vector && works;
  UNPROTECT(1);
  return value;
}
