/* Deciding whether a call is for the device, and if so trying its row: see `try_row()` in
 * R/run-rows.R. Rows work on marked vectors, so they get marked copies, and their results lose the
 * mark again. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "walk.h"

/* With no threshold given, a call moves its plain operands once R would have spent this many seconds
 * on it, since it will need a kernel of its own. */
static const double LEAST_SECONDS = 0.01;
/* An argument after the first is more likely a setting than data, if it is shorter than this. */
enum { LEAST_OF_OTHERS = 1000 };
/* What the walker would do in the time that it takes to ask R for a result's length. */
enum { COST_OF_ASKING = 5 };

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

/* Whether the rows know what the class of `x` means, so that they run no code of anyone else's. */
bool cur_has_known_class(SEXP x) {
  static const char *const known[] = {"factor", "ordered", "Date", "POSIXct", "POSIXlt", "POSIXt", "difftime"};
  if (Rf_isS4(x)) return false;
  if (cur_is_frame(x) || Rf_isFunction(x) || !cur_has_own_class(x)) return true;
  if (Rf_inherits(x, "cuda_device_memory")) return true;
  SEXP class = Rf_getAttrib(x, R_ClassSymbol);
  for (int k = 0; k < LENGTH(class); k++) {
    const char *name = CHAR(STRING_ELT(class, k));
    bool is_known = strncmp(name, "cuda_", 5) == 0;
    for (size_t j = 0; j < sizeof known / sizeof *known; j++) is_known |= strcmp(name, known[j]) == 0;
    if (!is_known) return false;
  }
  return true;
}

/* What the operands of a call are like. */
typedef struct {
  /* The elements of its largest operand, or of the result that it makes. */
  double size;
  bool has_device, has_plain, has_mark, has_class, is_made;
} survey;

static void look_at(SEXP x, bool is_data, survey *found, const scope *in) {
  if (TYPEOF(x) == VECSXP) {
    if (!Rf_isObject(x) && XLENGTH(x) > LEAST_OF_OTHERS) return;
    for (R_xlen_t k = 0; k < XLENGTH(x); k++)
      if (TYPEOF(VECTOR_ELT(x, k)) != VECSXP) look_at(VECTOR_ELT(x, k), cur_is_frame(x), found, in);
  } else if (cur_is_on_device(x) || (is_data && cur_is_long(x, in))) {
    *(cur_is_on_device(x) ? &found->has_device : &found->has_plain) = true;
    found->size = fmax(found->size, XLENGTH(x));
  }
  found->has_mark |= Rf_inherits(x, "cuda_vector") || Rf_inherits(x, "cuda_frame");
}

/* About how many elements of its first argument `[` or `[<-` picks. */
static double piece_size(SEXP values) {
  SEXP x = CAR(values), dim = Rf_getAttrib(x, R_DimSymbol), index = CDR(values);
  bool is_frame = TYPEOF(x) == VECSXP;
  double whole = is_frame && XLENGTH(x) > 0 ? Rf_xlength(VECTOR_ELT(x, 0)) : Rf_xlength(x), size = 1;
  bool has_axes = CDR(index) != R_NilValue && TAG(CDR(index)) == R_NilValue;
  if (is_frame && !has_axes) return 0;
  for (int axis = 0; index != R_NilValue && TAG(index) == R_NilValue; index = CDR(index), axis++) {
    SEXP i = CAR(index);
    double extent = has_axes && axis < Rf_length(dim) ? INTEGER_ELT(dim, axis) : whole;
    bool is_number = cur_is_numbers(i) && XLENGTH(i) > 0 && !cur_is_on_device(i);
    bool is_most = i == R_MissingArg || TYPEOF(i) == LGLSXP || (is_number && Rf_asReal(i) < 0);
    size *= is_most ? extent : Rf_xlength(i);
    if (is_frame) break;
  }
  return size;
}

/* The length of the result of a row that makes one, such as that of rep(). */
static double size_made(const row_call *it, const scope *in) {
  SEXP call = PROTECT(Rf_lang1(VECTOR_ELT(it->row, ROW_SIZE))), last = call;
  for (SEXP rest = it->values; rest != R_NilValue; rest = CDR(rest)) {
    if (CAR(rest) == R_MissingArg) return UNPROTECT(1), 0;
    last = SETCDR(last, Rf_cons(cur_quoted(CAR(rest)), R_NilValue));
    SET_TAG(last, TAG(rest));
  }
  in->at->idle += COST_OF_ASKING;
  double size = Rf_asReal(Rf_eval(call, R_BaseEnv));
  while ((call = CDR(call)) != R_NilValue) SETCADR(CAR(call), R_NilValue);
  UNPROTECT(1);
  return size;
}

void cur_keep_on_host(const char *reason, const scope *in) {
  if (in->is_packaged) return;
  SEXP text = PROTECT(Rf_mkString(reason));
  cur_set_running(R_NilValue, text);
  cur_explain_reason(text);
  UNPROTECT(1);
}

/* For a call with no operand on the device. */
static bool is_worth_moving(const row_call *it, double size, const scope *in) {
  static double seconds_so_far;
  site *at = cur_site(it->call);
  double cost = REAL(VECTOR_ELT(it->row, ROW_COST))[0], seconds = cost * 1e-9 * size;
  if (cost == 0) cur_keep_on_host("it is too little work to gain", in);
  if (cost == 0 || at->is_refused) return false;
  seconds_so_far += seconds;
  int verdict = cur_run.is_device_checked;
  if (cur_run.is_automatic && (at->spent += seconds) < LEAST_SECONDS) {
    verdict = NA_LOGICAL;
  } else if (!verdict) {
    SEXP asking = Rf_lang3(Rf_install("is_device_worth"), Rf_ScalarReal(seconds_so_far), Rf_ScalarLogical(cur_run.is_automatic));
    verdict = Rf_asLogical(cur_call(asking));
    cur_run.is_device_checked = verdict == TRUE;
  }
  if (verdict == NA_LOGICAL) {
    /* It may be worth it after more turns of a loop. */
    cur_note_gain(in->at);
    cur_keep_on_host("it is too little work to gain", in);
  } else if (!verdict) {
    at->is_refused = true;
    if (!cur_run.is_explained) cur_run.threshold = INFINITY;
  }
  return verdict == TRUE;
}

static bool is_in_scalar_loop(const site *at) {
  for (int depth = 0; at && depth < 8 && !at->has_gained; depth++, at = at->caller)
    if (at->is_long_loop) return true;
  return false;
}

/* For indexing and assignment, whose work may be far smaller than their operand. */
static bool is_worth_picking(const row_call *it, survey *found, const scope *in) {
  SEXP x = CAR(it->values);
  double whole = found->size, piece = found->size = piece_size(it->values);
  if ((cur_run.has_mark || found->has_mark) && found->has_device && piece != 1) return true;
  if (piece >= cur_least_length(in)) return found->has_device || !cur_run.is_automatic || 4 * piece >= whole;
  bool is_setting = TAG(Rf_nthcdr(it->values, Rf_length(it->values) - 1)) == Rf_install("value");
  return cur_is_on_device(x) && !is_in_scalar_loop(in->at) && (is_setting || (piece > 1 && !cur_vector_is_on_host(x)));
}

static bool is_for_device(row_call *it, survey *found, const scope *in) {
  bool picks = cur_row_is(it->row, PICKS), makes = VECTOR_ELT(it->row, ROW_SIZE) != R_NilValue;
  for (SEXP rest = it->values; rest != R_NilValue; rest = CDR(rest)) {
    SEXP x = CAR(rest);
    if (x == R_MissingArg && !picks && VECTOR_ELT(it->row, ROW_FUNCTION) != cur_base_function("rep")) return false;
    if (Rf_isObject(x) && !cur_has_known_class(x)) {
      cur_keep_on_host("an argument has a class, and so rules of its own", in);
      return false;
    }
    found->has_class |= Rf_isObject(x);
    look_at(x, !makes, found, in);
  }
  if (makes) {
    double size = size_made(it, in);
    found->is_made = size >= cur_least_length(in);
    found->size = fmax(found->size, size);
  }
  if (!found->has_device && !found->has_plain && !found->is_made) return false;
  /* A list's items are not read. */
  if (picks && TYPEOF(CAR(it->values)) == VECSXP && !Rf_isObject(CAR(it->values))) return false;
  if (picks && !is_worth_picking(it, found, in)) {
    cur_keep_on_host("it takes only a small part of the vector", in);
    return false;
  }
  return found->has_device || is_worth_moving(it, found->size, in);
}

/* A name for the value of an argument, or for its copy on the device. */
static SEXP name_for(char kind, int place) {
  static SEXP known[2][4];
  if (place < 4 && known[kind == 'u'][place]) return known[kind == 'u'][place];
  char text[24];
  snprintf(text, sizeof text, ".%c%d", kind, place);
  return place < 4 ? known[kind == 'u'][place] = Rf_install(text) : Rf_install(text);
}

static bool is_moved(const row_call *it, SEXP x, int place, const survey *found, const scope *in) {
  bool is_first = place == 0, is_numbers = cur_is_numbers(x) && XLENGTH(x) > 0;
  if (cur_row_is(it->row, PICKS)) return is_first && (is_numbers || (cur_is_frame(x) && !found->has_device));
  if (VECTOR_ELT(it->row, ROW_SIZE) != R_NilValue) return is_first && is_numbers && cur_row_is(it->row, MOVES_FIRST);
  if (cur_is_frame(x)) return cur_holds_long(x, in);
  return is_numbers && cur_is_long(x, in) && (XLENGTH(x) >= fmin(LEAST_OF_OTHERS, found->size));
}

/* The code by which the row gets an argument, whose value it puts in `env`. */
static SEXP operand_code(SEXP x, bool is_moved, int place, SEXP env) {
  SEXP name = name_for('x', place);
  if (x == R_MissingArg) return x;
  if (cur_is_on_device(x)) {
    Rf_defineVar(name, PROTECT(Rf_inherits(x, "cuda_vector") ? x : cur_vector_with_mark(x, Rf_ScalarLogical(TRUE))), env);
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
  Rf_defineVar(Rf_install(".least"), PROTECT(Rf_ScalarReal(keeps_short ? 0 : cur_least_length(in))), env);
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
    SEXP x = CAR(rest), code = operand_code(x, is_moved(it, x, place, found, in), place, env);
    last = SETCDR(last, Rf_cons(code, R_NilValue));
    SET_TAG(last, TAG(rest));
    if (cur_row_is(it->row, TAKES_LABELS) && x != R_MissingArg) SETCAR(last, cur_shown_as(CAR(codes), code));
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
 * routine notes those, with no R code. This gives a pairlist as `noted()` in R/run-rows.R takes it, or
 * NULL for any other call. */
static SEXP note_directly(const row_call *it, const survey *found) {
  if (found->has_plain || found->has_class) return R_NilValue;
  SEXP family = VECTOR_ELT(it->row, ROW_FAMILY), name = VECTOR_ELT(it->row, ROW_NAME);
  SEXP first = CAR(it->values), second = NULL, third = family, rest = it->values;
  const char *text = CHAR(STRING_ELT(name, 0)), *label = "C_vector_elementwise";
  SEXP (*routine)(SEXP, SEXP, SEXP) = cur_vector_elementwise;
  int count = 0;
  for (; rest != R_NilValue && (TAG(rest) == R_NilValue || cur_row_is(it->row, HAS_BRANCHES)); rest = CDR(rest))
    count++;
  if (family != R_NilValue && rest == R_NilValue && takes_operands(text, CHAR(STRING_ELT(family, 0)), count)) {
    first = name;
    second = numbers_of(it->values, count, false);
  } else if (cur_row_is(it->row, PICKS) && cur_is_on_device(first) && count > 1 && text[1] != '[') {
    bool is_setting = text[1] == '<';
    /* `x[]` keeps every attribute. */
    if (count == 2 && CADR(it->values) == R_MissingArg) return R_NilValue;
    if (Rf_length(rest) != is_setting || (is_setting && TAG(rest) != Rf_install("value"))) return R_NilValue;
    third = is_setting ? CAR(rest) : Rf_ScalarLogical(TRUE);
    routine = is_setting ? cur_vector_with_range : cur_vector_range;
    label = is_setting ? "C_vector_with_range" : "C_vector_range";
    second = numbers_of(CDR(it->values), count - 1, true);
  }
  if (!second) return R_NilValue;
  SEXP noting = PROTECT(Rf_list5(R_NilValue, R_NilValue, first, PROTECT(second), third));
  SEXP result = SETCAR(noting, routine(first, second, third));
  if (TYPEOF(result) == LANGSXP) SETCADR(noting, Rf_mkString(label));
  UNPROTECT(2);
  return noting;
}

SEXP cur_try_row(row_call *it, const scope *in) {
  survey found = {0};
  if (it->values == R_NilValue || !is_for_device(it, &found, in)) return NULL;
  SEXP noting = PROTECT(note_directly(it, &found)), outcome = CAR(noting), value = NULL;
  if (cur_is_numbers(outcome) && cur_vector_warner(outcome, Rf_ScalarLogical(FALSE)) == R_NilValue) {
    Rf_setAttrib(outcome, R_ClassSymbol, R_NilValue);
    if (!cur_run.has_mark && XLENGTH(outcome) < cur_least_length(in)) outcome = cur_vector_on_host(outcome);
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
    if (!found.has_device) cur_site(it->call)->is_refused = true;
    cur_explain_reason(outcome);
    cur_set_running(in->is_packaged ? R_NilValue : it->call, outcome);
  } else if (outcome == R_NilValue) {
    it->is_left_to_r = true;
  } else {
    if ((cur_run.has_mark && found.size > 1) || found.size >= cur_least_length(in)) cur_note_gain(in->at);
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

/* A row's new result as the user's code gets it: with no mark, and on the host if it is shorter than
 * `least`. */
SEXP cur_without_marks(SEXP x, SEXP least) {
  if (TYPEOF(x) == VECSXP) {
    for (R_xlen_t k = 0; k < XLENGTH(x); k++) SET_VECTOR_ELT(x, k, cur_without_marks(VECTOR_ELT(x, k), least));
  }
  if (!Rf_inherits(x, "cuda_vector") && !Rf_inherits(x, "cuda_frame")) return x;
  cur_unmark(x);
  return cur_vector_inside(x) != R_NilValue && XLENGTH(x) < Rf_asReal(least) ? cur_vector_on_host(x) : x;
}
