/* Trying a row for a call: see `try_row()` in R/run-rows.R. Rows work on marked vectors, so they
 * get marked copies, and their results lose the mark again. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "walk.h"

/* The first of them counts the branches of ifelse(). */
static SEXP rows;

/* The rows again, placed by the addresses of their functions. */
enum { PLACES = 1024 };
static struct { SEXP f, row; } placed[PLACES];

static size_t place_of(SEXP f) {
  size_t place = (uintptr_t)f * 0x9E3779B97F4A7C15u >> 54;
  while (placed[place].f && placed[place].f != f) place = (place + 1) % PLACES;
  return place;
}

void cur_rows_setup(SEXP given) {
  R_PreserveObject(rows = given);
  memset(placed, 0, sizeof placed);
  for (int k = LENGTH(rows) - 1; k > 0; k--) {
    SEXP row = VECTOR_ELT(rows, k), f = VECTOR_ELT(row, ROW_FUNCTION);
    placed[place_of(f)].row = row;
    placed[place_of(f)].f = f;
  }
}

SEXP cur_branches_row(void) { return VECTOR_ELT(rows, 0); }

SEXP cur_row_of(SEXP f) { return placed[place_of(f)].row; }

bool cur_row_is(SEXP row, int trait) { return INTEGER(VECTOR_ELT(row, ROW_TRAITS))[0] & trait; }

/* A name for the value of an argument, or for its copy on the device. */
static SEXP name_for(char kind, int place) {
  static SEXP known[2][4];
  if (place < 4 && known[kind == 'u'][place]) return known[kind == 'u'][place];
  char text[24];
  snprintf(text, sizeof text, ".%c%d", kind, place);
  return place < 4 ? known[kind == 'u'][place] = Rf_install(text) : Rf_install(text);
}

/* The code by which the row gets an argument, whose value it puts in `env`. */
static SEXP operand_code(SEXP x, bool is_moved, int place, SEXP env) {
  SEXP name = name_for('x', place);
  if (x == R_MissingArg) return x;
  if (cur_is_on_device(x)) {
    Rf_defineVar(name,
                 PROTECT(Rf_inherits(x, "cuda_vector")
                             ? x
                             : cur_vector_with_mark(x, Rf_ScalarLogical(TRUE))),
                 env);
    UNPROTECT(1);
    return name;
  }
  Rf_defineVar(name, x, env);
  if (is_moved) {
    SEXP upload = PROTECT(Rf_lang2(Rf_install("upload_operand"), name));
    name = Rf_lang3(Rf_install("<-"), name_for('u', place), upload);
    UNPROTECT(1);
  } else if (Rf_asLogical(cur_has_device_data(x))) {
    name = Rf_lang2(Rf_install("marked_operand"), name);
  }
  return name;
}

/* The frame from which `try_row()` is called, with all that it needs but the arguments. */
static SEXP attempt_frame(const row_call *it, const survey *found, const scope *in) {
  SEXP env = PROTECT(R_NewEnv(cur_own_namespace(), FALSE, 0));
  bool keeps_short = cur_run.has_mark || found->has_mark;
  Rf_defineVar(Rf_install(".row"), VECTOR_ELT(it->row, ROW_ITSELF), env);
  Rf_defineVar(Rf_install(".user_call"), it->call, env);
  Rf_defineVar(Rf_install(".caller"), it->caller, env);
  Rf_defineVar(Rf_install(".generic"), it->generic ? it->generic : R_NilValue, env);
  Rf_defineVar(Rf_install(".keeps_mark"), Rf_ScalarLogical(found->has_mark), env);
  Rf_defineVar(Rf_install(".has_class"), Rf_ScalarLogical(found->has_class), env);
  Rf_defineVar(Rf_install(".least"), PROTECT(Rf_ScalarReal(keeps_short ? 0 : cur_least_length(in))),
               env);
  UNPROTECT(2);
  return env;
}

/* Gives a list of the value and whether it is visible, or else a reason, or else NULL. */
static SEXP attempt(const row_call *it, SEXP noting, const survey *found, const scope *in) {
  SEXP env = PROTECT(attempt_frame(it, found, in));
  Rf_defineVar(Rf_install(".noted"), noting, env);
  SEXP call = PROTECT(Rf_lang1(Rf_install("try_row"))), last = call, codes = it->codes;
  int place = 0;
  for (SEXP rest = it->values; rest != R_NilValue; rest = CDR(rest), codes = CDR(codes), place++) {
    SEXP x = CAR(rest), code = operand_code(x, cur_is_moved(it, x, place, found, in), place, env);
    last = SETCDR(last, Rf_cons(code, R_NilValue));
    SET_TAG(last, TAG(rest));
    if (cur_row_is(it->row, TAKES_LABELS) && x != R_MissingArg)
      SETCAR(last, cur_shown_as(CAR(codes), code));
  }
  SEXP outcome = PROTECT(Rf_eval(call, env));
  place = 0, codes = it->codes;
  for (SEXP rest = it->values; rest != R_NilValue; rest = CDR(rest), codes = CDR(codes), place++) {
    SEXP uploaded = name_for('u', place);
    if (TYPEOF(outcome) == VECSXP && R_existsVarInFrame(env, uploaded))
      cur_keep_uploaded(CAR(codes), it->caller, CAR(rest), Rf_eval(uploaded, env));
    Rf_defineVar(name_for('x', place), R_NilValue, env);
  }
  UNPROTECT(3);
  return outcome;
}

/* A list of the arguments of `cur_usual_call()`, or NULL if the call cannot be usual. */
SEXP cur_as_usual_call(const row_call *it, const survey *found) {
  SEXP row = VECTOR_ELT(it->row, ROW_NATIVE), name = VECTOR_ELT(it->row, ROW_NAME);
  bool is_sparse = TYPEOF(CAR(it->values)) == S4SXP && !found->has_mark &&
                   cur_has_matrix_method(CADR(it->values));
  /* R warns of a count that is not whole, which only the row looks for. */
  if (row == R_NilValue || found->has_plain || (found->has_class && !is_sparse) || it->generic ||
      (cur_is_kind(row, "counts") && !cur_run.has_mark))
    return NULL;
  SEXP arguments = cur_usual_arguments(name, row, it->values, it->codes, it->caller);
  if (!arguments) return NULL;
  SEXP parts = (PROTECT(arguments), Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(parts, 0, name);
  SET_VECTOR_ELT(parts, 1, arguments);
  SET_VECTOR_ELT(parts, 2, row);
  UNPROTECT(1);
  return parts;
}

void cur_note_success(const row_call *it, const survey *found, const scope *in) {
  if ((cur_run.has_mark && found->size > 1) || found->size >= cur_least_length(in))
    cur_note_gain(in->at);
  if (!found->has_device) cur_site_of_call(it->call)->refusals = 0;
  if (cur_run.is_explained) cur_explain_gain();
}

/* As `attempt()`, but a usual call gives its value as it is. */
static SEXP outcome_of(const row_call *it, const survey *found, const scope *in) {
  SEXP parts = cur_as_usual_call(it, found), outcome = R_NilValue;
  if (!parts) return it->is_direct ? R_NilValue : attempt(it, R_NilValue, found, in);
  PROTECT(parts);
  outcome = cur_usual_call(VECTOR_ELT(parts, 0), VECTOR_ELT(parts, 1), VECTOR_ELT(parts, 2));
  SEXP noting = PROTECT(Rf_list2(outcome, parts));
  bool can_warn = cur_vector_warner(outcome, R_NilValue) != R_NilValue;
  bool is_numbers = cur_is_numbers(outcome) || TYPEOF(outcome) == CPLXSXP;
  if (is_numbers && (!can_warn || cur_run.has_mark)) {
    if (can_warn) cur_call(Rf_lang2(Rf_install("with_warnings"), outcome));
    Rf_setAttrib(outcome, R_ClassSymbol, R_NilValue);
    if (!cur_run.has_mark && XLENGTH(outcome) < cur_least_length(in) && cur_is_on_device(outcome))
      outcome = cur_vector_on_host(outcome);
  } else if (outcome == R_NilValue ? !it->is_direct : TYPEOF(outcome) != S4SXP) {
    outcome = attempt(it, noting, found, in);
  }
  SETCAR(noting, R_NilValue);
  cur_release_items(VECTOR_ELT(parts, 1));
  UNPROTECT(2);
  return outcome;
}

SEXP cur_try_row(row_call *it, const scope *in) {
  survey found = {0};
  if (it->values == R_NilValue || !cur_is_for_device(it, &found, in)) return NULL;
  SEXP outcome = PROTECT(outcome_of(it, &found, in)), value = NULL;
  if (TYPEOF(outcome) == STRSXP) {
    if (!found.has_device) cur_site_of_call(it->call)->refusals++;
    cur_explain_reason(outcome);
    cur_set_running(in->is_packaged ? R_NilValue : it->call, outcome);
  } else if (outcome == R_NilValue) {
    it->is_left_to_r = true;
  } else {
    cur_note_success(it, &found, in);
    value = TYPEOF(outcome) == VECSXP ? VECTOR_ELT(outcome, 0) : outcome;
    it->is_invisible = TYPEOF(outcome) == VECSXP && !Rf_asLogical(VECTOR_ELT(outcome, 1));
    (it->is_invisible ? cur_invisibly : cur_visibly)(value);
  }
  UNPROTECT(1);
  return value;
}

/* A row's new result as the user's code gets it: with no mark, and on the host if it is shorter
 * than `least`. */
SEXP cur_without_marks(SEXP x, SEXP least) {
  if (TYPEOF(x) == VECSXP) {
    for (R_xlen_t k = 0; k < XLENGTH(x); k++)
      SET_VECTOR_ELT(x, k, cur_without_marks(VECTOR_ELT(x, k), least));
  }
  if (!cur_is_marked(x)) return x;
  cur_unmark(x);
  bool is_short = cur_vector_holding(x) != R_NilValue && XLENGTH(x) < Rf_asReal(least);
  return is_short ? cur_vector_on_host(x) : x;
}
