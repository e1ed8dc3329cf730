/* Bringing a method's, a version's or the walker's call to src/rust/bridge/usual_call.rs. */
#include <string.h>

#include "walk.h"

/* The entry of `native_rows` in R/op-0-table.R for the symbol `name`, or else NULL. */
SEXP cur_native_row(SEXP name) {
  SEXP rows = cur_call(Rf_install("native_rows"));
  return R_existsVarInFrame(rows, name) ? Rf_eval(name, rows) : R_NilValue;
}

bool cur_is_kind(SEXP native_row, const char *kind) {
  return native_row != R_NilValue && strcmp(CHAR(STRING_ELT(native_row, 0)), kind) == 0;
}

static const char *const operators[] = {"+", "-", "*", "/"};

/* For sweep() and outer(): an operator as its name. NULL if a name means another to the `caller`. */
static SEXP as_operator_name(SEXP f, SEXP caller) {
  for (int k = 0; k < 4; k++) {
    SEXP own = cur_base_function(operators[k]);
    if (f == own) return Rf_mkString(operators[k]);
    if (Rf_isString(f) && LENGTH(f) == 1 && strcmp(CHAR(STRING_ELT(f, 0)), operators[k]) == 0)
      return cur_function_named(Rf_install(operators[k]), caller) == own ? f : NULL;
  }
  return f;
}

/* Of the functions with usual calls, those that R writes with other generics. */
static bool calls_generics(const char *name) {
  static const char *const names[] = {"chol", "max.col", "rowsum", "sweep"};
  for (size_t k = 0; k < sizeof names / sizeof *names; k++)
    if (strcmp(name, names[k]) == 0) return true;
  return false;
}

/* A pairlist of `values` as the list that the routine takes, or NULL if the call cannot be usual. */
SEXP cur_usual_arguments(SEXP name, SEXP native_row, SEXP values, SEXP codes, SEXP caller) {
  const char *text = CHAR(STRING_ELT(name, 0));
  bool takes_labels = cur_is_kind(native_row, "bind"), is_sweep = strcmp(text, "sweep") == 0;
  bool takes_operator = is_sweep || strcmp(text, "outer") == 0;
  if (is_sweep && cur_function_named(Rf_install("-"), caller) != cur_base_function("-")) return NULL;
  if (calls_generics(text) && cur_plain_method() != R_NilValue) return NULL;
  SEXP list = PROTECT(Rf_allocVector(VECSXP, Rf_length(values))), names = R_NilValue;
  for (int k = 0; values != R_NilValue; values = CDR(values), codes = CDR(codes), k++) {
    SEXP x = CAR(values), label = TAG(values);
    if (x == R_MissingArg) x = cur_is_kind(native_row, "range") ? cur_call(Rf_install("everything")) : NULL;
    /* To outer(), the name "*" means a product of matrices, and the function does not. */
    else if (takes_operator && (is_sweep || x != cur_base_function("*"))) x = as_operator_name(x, caller);
    if (!x) return cur_release_items(list), UNPROTECT(1), NULL;
    SET_VECTOR_ELT(list, k, x);
    if (takes_labels && label == R_NilValue && TYPEOF(CAR(codes)) == SYMSXP) label = CAR(codes);
    if (label == R_NilValue) continue;
    if (names == R_NilValue) {
      Rf_setAttrib(list, R_NamesSymbol, Rf_allocVector(STRSXP, LENGTH(list)));
      names = Rf_getAttrib(list, R_NamesSymbol);
    }
    SET_STRING_ELT(names, k, PRINTNAME(label));
  }
  UNPROTECT(1);
  return list;
}

/* Whether R would still choose a method for `sparse %*% dense` that R/op-sparse.R found to be Matrix's. */
bool cur_has_matrix_method(SEXP dense) {
  SEXP known = cur_call(Rf_install("matrix_methods"));
  SEXP key = Rf_install(Rf_isMatrix(dense)        ? "dgCMatrix#matrix"
                        : TYPEOF(dense) == LGLSXP ? "dgCMatrix#logical"
                        : TYPEOF(dense) == INTSXP ? "dgCMatrix#integer"
                                                  : "dgCMatrix#numeric");
  if (!R_existsVarInFrame(known, key)) return false;
  SEXP table = Rf_eval(Rf_install(".AllMTable"), Rf_eval(Rf_install("generic"), known));
  return R_existsVarInFrame(table, key) && Rf_eval(key, table) == Rf_eval(key, known);
}

/* A copy of the `empty` "dgeMatrix" with these new `values`. Nothing would take a mark off a slot. */
SEXP cur_dense_result(SEXP empty, SEXP values, int rows, int columns) {
  cur_unmark(PROTECT(values));
  SEXP result = PROTECT(Rf_shallow_duplicate(empty)), dim = PROTECT(Rf_allocVector(INTSXP, 2));
  INTEGER(dim)[0] = rows, INTEGER(dim)[1] = columns;
  Rf_setAttrib(result, Rf_install("Dim"), dim);
  Rf_setAttrib(result, cur_slot_name(0), values);
  UNPROTECT(3);
  return result;
}

/* R copies a value that it finds to be referred to twice. */
void cur_release_items(SEXP list) {
  for (int k = 0; k < LENGTH(list); k++) SET_VECTOR_ELT(list, k, R_NilValue);
}

/* The value of a call at the prompt, with its messages and warnings, or else NULL. */
static SEXP make_call(SEXP name, SEXP row, SEXP values, SEXP frame) {
  bool takes_labels = cur_is_kind(row, "bind");
  SEXP codes = PROTECT(takes_labels ? cur_codes_of(R_DotsSymbol, frame) : R_NilValue);
  SEXP caller = cur_is_kind(row, "shape") ? cur_caller_of(frame) : R_NilValue;
  SEXP arguments = cur_usual_arguments(name, row, values, codes, caller);
  if (!arguments) return UNPROTECT(1), R_NilValue;
  SEXP value = cur_usual_call(name, PROTECT(arguments), row);
  if (TYPEOF(value) == LANGSXP) {
    PROTECT(value);
    value = cur_call(Rf_lang6(Rf_install("act_on_report"), CAR(value), Rf_install("C_usual_call"), name, arguments, row));
    UNPROTECT(1);
  }
  PROTECT(value);
  if (cur_vector_warner(value, R_NilValue) != R_NilValue)
    cur_call(Rf_lang2(Rf_install("with_warnings"), value));
  UNPROTECT(3);
  return value;
}

/* Whether the mark hides somebody's method for plain numbers, such as `mean.numeric`. */
static bool hides_method(SEXP name, SEXP frame) {
  SEXP generic = cur_function_named(Rf_installChar(STRING_ELT(name, 0)), cur_own_namespace());
  if (TYPEOF(generic) != CLOSXP || !cur_dispatch_in(R_ClosureExpr(generic))) return false;
  SEXP object = cur_is_missing(cur_dots_name(1), frame) ? R_NilValue : Rf_eval(cur_dots_name(1), frame);
  return cur_is_marked(object) && !cur_has_own_class(object) &&
         cur_has_other_method(generic, name, object, cur_caller_of(frame));
}

/* For the method, with this `frame`, of the generic of this `name`. Gives the frame itself if the
 * call is for the next method. */
SEXP cur_usual_method(SEXP name, SEXP frame) {
  SEXP row = cur_native_row(Rf_installChar(STRING_ELT(name, 0))), value_name = Rf_install("value");
  if (hides_method(name, frame)) return frame;
  if (row == R_NilValue) return R_NilValue;
  SEXP values = PROTECT(Rf_list1(R_NilValue)), last = cur_append_dots(values, frame);
  if (R_existsVarInFrame(frame, value_name) && !cur_is_missing(value_name, frame))
    SET_TAG(SETCDR(last, Rf_list1(Rf_eval(value_name, frame))), value_name);
  SEXP value = make_call(name, row, CDR(values), frame);
  UNPROTECT(1);
  return value;
}

/* For the version with this `frame`, which would pass its arguments on by this `call`. */
SEXP cur_usual_version(SEXP call, SEXP frame) {
  SEXP row = cur_native_row(CAR(call));
  if (row == R_NilValue) return R_NilValue;
  if (cur_is_kind(row, "choice")) {
    SEXP test = Rf_length(call) == 4 ? Rf_eval(CADR(call), frame) : R_NilValue;
    bool is_usual = cur_vector_inside(test) != R_NilValue && cur_is_marked(test) && !cur_has_own_class(test);
    if (!is_usual || !Rf_asLogical(cur_may_take_both(frame, cur_caller_of(frame)))) return R_NilValue;
  }
  SEXP values = PROTECT(Rf_list1(R_NilValue)), last = values;
  for (SEXP rest = CDR(call); rest != R_NilValue; rest = CDR(rest)) {
    if (CAR(rest) == R_DotsSymbol) last = cur_append_dots(last, frame);
    else SET_TAG(last = SETCDR(last, Rf_list1(Rf_eval(CAR(rest), frame))), TAG(rest));
  }
  SEXP value = make_call(PROTECT(Rf_ScalarString(PRINTNAME(CAR(call)))), row, CDR(values), frame);
  UNPROTECT(2);
  return value;
}
