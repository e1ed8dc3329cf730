/* Trying a row for a call: see `try_row()` in R/run-rows.R. Rows work on marked vectors, so they
 * get marked copies, and their results lose the mark again. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "walk.h"

/* R's functions, their rows, cur's namespace, and what stands for an empty argument. The first row
 * counts the branches of ifelse(). */
static SEXP rows;

void cur_rows_setup(SEXP given) { R_PreserveObject(rows = given); }

SEXP cur_branches_row(void) { return VECTOR_ELT(VECTOR_ELT(rows, 1), 0); }

SEXP cur_row_of(SEXP f) {
  const SEXP *functions = DATAPTR_RO(VECTOR_ELT(rows, 0));
  for (int k = 1, count = LENGTH(VECTOR_ELT(rows, 0)); k < count; k++)
    if (functions[k] == f) return VECTOR_ELT(VECTOR_ELT(rows, 1), k);
  return NULL;
}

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
  SEXP env = PROTECT(R_NewEnv(VECTOR_ELT(rows, 2), FALSE, 0));
  bool keeps_short = cur_run.has_mark || found->has_mark;
  Rf_defineVar(Rf_install(".row"), VECTOR_ELT(it->row, ROW_ITSELF), env);
  Rf_defineVar(Rf_install(".user_call"), it->call, env);
  Rf_defineVar(Rf_install(".caller"), it->caller, env);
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
    if (TYPEOF(outcome) == VECSXP && R_existsVarInFrame(env, uploaded) && cur_is_numbers(CAR(rest)))
      cur_keep_uploaded(CAR(codes), it->caller, CAR(rest), Rf_eval(uploaded, env));
    Rf_defineVar(name_for('x', place), R_NilValue, env);
  }
  UNPROTECT(3);
  return outcome;
}

/* The values of the arguments from `rest` on, as a list. NULL unless they are numbers,
 * or empty where `are_indices`. */
static SEXP numbers_of(SEXP rest, int count, bool are_indices) {
  SEXP list = Rf_allocVector(VECSXP, count);
  for (int k = 0; k < count; k++, rest = CDR(rest)) {
    bool is_empty = are_indices && CAR(rest) == R_MissingArg;
    if (!is_empty && !cur_is_numbers(CAR(rest))) return NULL;
    SET_VECTOR_ELT(list, k, is_empty ? VECTOR_ELT(rows, 3) : CAR(rest));
  }
  return list;
}

static bool takes_operands(const char *name, const char *family, int count) {
  if (strcmp(family, "choice") == 0) return count == 3;
  if (strcmp(family, "operator") != 0 || strcmp(name, "!") == 0) return count == 1;
  return count == 2 || (count == 1 && (strcmp(name, "-") == 0 || strcmp(name, "+") == 0));
}

/* Most calls are of an elementwise function or a range, on device vectors and single numbers. One
 * routine notes those, with no R code. This gives a pairlist as `noted()` in R/run-rows.R takes it,
 * or NULL for any other call. */
static SEXP note_directly(const row_call *it, const survey *found) {
  if (found->has_plain || found->has_class) return R_NilValue;
  SEXP family = VECTOR_ELT(it->row, ROW_FAMILY), name = VECTOR_ELT(it->row, ROW_NAME);
  SEXP first = CAR(it->values), second = NULL, third = family, rest = it->values;
  const char *text = CHAR(STRING_ELT(name, 0)), *label = "C_vector_elementwise";
  SEXP (*routine)(SEXP, SEXP, SEXP) = cur_vector_elementwise;
  int count = 0;
  for (; rest != R_NilValue && (TAG(rest) == R_NilValue || cur_row_is(it->row, HAS_BRANCHES));
       rest = CDR(rest))
    count++;
  if (family != R_NilValue && rest == R_NilValue &&
      takes_operands(text, CHAR(STRING_ELT(family, 0)), count)) {
    first = name;
    second = numbers_of(it->values, count, false);
  } else if (cur_row_is(it->row, PICKS) && cur_is_on_device(first) && count > 1 && text[1] != '[') {
    bool is_setting = text[1] == '<';
    /* `x[]` keeps every attribute. */
    if (count == 2 && CADR(it->values) == R_MissingArg) return R_NilValue;
    if (Rf_length(rest) != is_setting || (is_setting && TAG(rest) != Rf_install("value")))
      return R_NilValue;
    third = is_setting ? CAR(rest) : Rf_ScalarLogical(TRUE);
    routine = is_setting ? cur_vector_with_range : cur_vector_range;
    label = is_setting ? "C_vector_with_range" : "C_vector_range";
    second = numbers_of(CDR(it->values), count - 1, true);
  }
  if (!second) return R_NilValue;
  SEXP noting = PROTECT(Rf_list5(R_NilValue, R_NilValue, first, PROTECT(second), third));
  SEXP result = SETCAR(noting, routine(first, second, third));
  /* Filling a matrix by columns would otherwise need a new kernel for each. */
  bool is_stored = routine == cur_vector_with_range && !cur_run.has_mark &&
                   found->size >= fmax(cur_run.threshold, XLENGTH(first) / 256);
  if (TYPEOF(result) == LANGSXP || is_stored) SETCADR(noting, Rf_mkString(label));
  UNPROTECT(2);
  return noting;
}

SEXP cur_try_row(row_call *it, const scope *in) {
  survey found = {0};
  if (it->values == R_NilValue || !cur_is_for_device(it, &found, in)) return NULL;
  SEXP noting = PROTECT(note_directly(it, &found)), outcome = CAR(noting), value = NULL;
  if (cur_is_numbers(outcome) && CADR(noting) == R_NilValue &&
      cur_vector_warner(outcome, Rf_ScalarLogical(FALSE)) == R_NilValue) {
    Rf_setAttrib(outcome, R_ClassSymbol, R_NilValue);
    if (!cur_run.has_mark && XLENGTH(outcome) < cur_least_length(in))
      outcome = cur_vector_on_host(outcome);
  } else {
    outcome = attempt(it, noting, &found, in);
  }
  PROTECT(outcome);
  /* R copies a value that it finds to be referred to twice. */
  if (noting != R_NilValue) {
    for (int k = 0; k < LENGTH(CADDDR(noting)); k++) SET_VECTOR_ELT(CADDDR(noting), k, R_NilValue);
    for (; noting != R_NilValue; noting = CDR(noting)) SETCAR(noting, R_NilValue);
  }
  if (TYPEOF(outcome) == STRSXP) {
    if (!found.has_device) cur_site_of_call(it->call)->refusals++;
    cur_explain_reason(outcome);
    cur_set_running(in->is_packaged ? R_NilValue : it->call, outcome);
  } else if (outcome == R_NilValue) {
    it->is_left_to_r = true;
  } else {
    if ((cur_run.has_mark && found.size > 1) || found.size >= cur_least_length(in))
      cur_note_gain(in->at);
    if (!found.has_device) cur_site_of_call(it->call)->refusals = 0;
    if (cur_run.is_explained) cur_explain_gain();
    value = TYPEOF(outcome) == VECSXP ? VECTOR_ELT(outcome, 0) : outcome;
    bool is_visible = TYPEOF(outcome) != VECSXP || Rf_asLogical(VECTOR_ELT(outcome, 1));
    /* To evaluate a constant makes the result visible. */
    if (is_visible) Rf_eval(R_NilValue, R_BaseEnv);
    else cur_invisibly(value);
  }
  UNPROTECT(2);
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
  return cur_vector_inside(x) != R_NilValue && XLENGTH(x) < Rf_asReal(least) ? cur_vector_on_host(x)
                                                                             : x;
}
