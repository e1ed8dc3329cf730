/* Deciding whether a call of one of the table's functions is for the device. */
#include <math.h>

#include "walk.h"

/* With no threshold given, a call moves its plain operands once R would have spent this many
 * seconds on it, since it will need a kernel of its own. */
static const double LEAST_SECONDS = 0.01;
/* An argument after the first is more likely a setting than data, if it is shorter than this. */
enum { LEAST_OF_OTHERS = 1000 };
/* What the walker would do in the time that it takes to ask R for a result's length. */
enum { COST_OF_ASKING = 5 };
/* A call whose row keeps declining stops uploading its operands. */
enum { MOST_REFUSALS = 3 };

static void look_at(SEXP x, bool is_data, survey *found, const scope *in) {
  if (TYPEOF(x) == S4SXP) {
    look_at(Rf_getAttrib(x, cur_slot_name(0)), true, found, in);
  } else if (TYPEOF(x) == VECSXP) {
    if (!Rf_isObject(x) && XLENGTH(x) > LEAST_OF_OTHERS) return;
    for (R_xlen_t k = 0; k < XLENGTH(x); k++)
      if (TYPEOF(VECTOR_ELT(x, k)) != VECSXP) look_at(VECTOR_ELT(x, k), cur_is_frame(x), found, in);
  } else if (cur_is_on_device(x) || (is_data && cur_is_long(x, in))) {
    *(cur_is_on_device(x) ? &found->has_device : &found->has_plain) = true;
    found->size = fmax(found->size, XLENGTH(x));
  }
  found->has_mark |= cur_is_marked(x);
}

/* About how many elements of its first argument `[` or `[<-` picks. */
static double piece_size(SEXP values) {
  SEXP x = CAR(values), dim = Rf_getAttrib(x, R_DimSymbol), index = CDR(values);
  bool is_frame = TYPEOF(x) == VECSXP;
  double whole = is_frame && XLENGTH(x) > 0 ? Rf_xlength(VECTOR_ELT(x, 0)) : Rf_xlength(x),
         size = 1;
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

/* The length of a product of two matrices, which may be far longer than either. 0 for any other call. */
static double product_size(const row_call *it) {
  if (!cur_is_kind(VECTOR_ELT(it->row, ROW_NATIVE), "product")) return 0;
  const char *name = CHAR(STRING_ELT(VECTOR_ELT(it->row, ROW_NAME), 0));
  SEXP x = CAR(it->values), y = CDR(it->values) == R_NilValue ? x : CADR(it->values);
  if (!cur_is_numbers(x) || !cur_is_numbers(y) || !Rf_isMatrix(x) || !Rf_isMatrix(y)) return 0;
  if (fmax(XLENGTH(x), XLENGTH(y)) < LEAST_OF_OTHERS) return 0;
  return (double)(name[0] == 'c' ? Rf_ncols : Rf_nrows)(x) * (name[0] == 't' ? Rf_nrows : Rf_ncols)(y);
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
  site *at = cur_site_of_call(it->call);
  double cost = REAL(VECTOR_ELT(it->row, ROW_COST))[0], seconds = cost * 1e-9 * size;
  if (cost == 0) cur_keep_on_host("it is too little work to gain", in);
  if (cost == 0 || at->refusals >= MOST_REFUSALS) return false;
  seconds_so_far += seconds;
  int verdict = cur_run.is_device_checked;
  if (cur_run.is_automatic && (at->spent += seconds) < LEAST_SECONDS) {
    verdict = NA_LOGICAL;
  } else if (!verdict) {
    SEXP asking = Rf_lang3(Rf_install("is_device_worth"), Rf_ScalarReal(seconds_so_far),
                           Rf_ScalarLogical(cur_run.is_automatic));
    verdict = Rf_asLogical(cur_call(asking));
    cur_run.is_device_checked = verdict == TRUE;
  }
  if (verdict == NA_LOGICAL) {
    /* It may be worth it after more turns of a loop. */
    cur_note_gain(in->at);
    cur_keep_on_host("it is too little work to gain", in);
  } else if (!verdict) {
    at->refusals = MOST_REFUSALS;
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
  if (piece >= cur_least_length(in))
    return found->has_device || !cur_run.is_automatic || 4 * piece >= whole;
  bool is_setting = TAG(Rf_nthcdr(it->values, Rf_length(it->values) - 1)) == Rf_install("value");
  return cur_is_on_device(x) && !is_in_scalar_loop(in->at) &&
         (is_setting || (piece > 1 && !cur_vector_is_on_host(x)));
}

bool cur_is_for_device(row_call *it, survey *found, const scope *in) {
  bool picks = cur_row_is(it->row, PICKS), makes = VECTOR_ELT(it->row, ROW_SIZE) != R_NilValue;
  for (SEXP rest = it->values; rest != R_NilValue; rest = CDR(rest)) {
    SEXP x = CAR(rest);
    if (x == R_MissingArg && !picks &&
        VECTOR_ELT(it->row, ROW_FUNCTION) != cur_base_function("rep"))
      return false;
    if (!cur_row_takes(it->row, x)) {
      cur_keep_on_host(TYPEOF(x) == CPLXSXP ? "an argument is complex"
                                            : "an argument has a class, and so rules of its own", in);
      return false;
    }
    found->has_class |= Rf_isObject(x);
    look_at(x, !makes, found, in);
  }
  if (makes || (!found->has_device && !found->has_plain)) {
    double size = makes ? size_made(it, in) : product_size(it);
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

/* Whether the plain argument `x` is uploaded for the row. */
bool cur_is_moved(const row_call *it, SEXP x, int place, const survey *found, const scope *in) {
  bool is_first = place == 0, is_numbers = (cur_is_numbers(x) || TYPEOF(x) == CPLXSXP) && XLENGTH(x) > 0;
  if (TYPEOF(x) == S4SXP) {
    for (int k = 0; k < MATRIX_SLOTS; k++) {
      SEXP slot = Rf_getAttrib(x, cur_slot_name(k));
      if (Rf_xlength(slot) > 1 && !cur_is_on_device(slot)) return true;
    }
    return false;
  }
  if (cur_row_is(it->row, PICKS))
    return is_first && (is_numbers || (cur_is_frame(x) && !found->has_device));
  if (VECTOR_ELT(it->row, ROW_SIZE) != R_NilValue)
    return is_first && is_numbers && cur_row_is(it->row, MOVES_FIRST);
  if (found->is_made) return is_numbers && XLENGTH(x) >= LEAST_OF_OTHERS;
  if (cur_is_frame(x)) return cur_holds_long(x, in);
  return is_numbers && cur_is_long(x, in) && (XLENGTH(x) >= fmin(LEAST_OF_OTHERS, found->size));
}
