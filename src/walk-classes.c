/* Which objects a row may be given, and the rows behind S4 generics. */
#include <string.h>

#include "walk.h"

/* Whether the rows know what the class of `x` means, so that they run no code of anyone else's. */
bool cur_has_known_class(SEXP x) {
  static const char *const known[] = {"factor",  "ordered", "Date",    "POSIXct",
                                      "POSIXlt", "POSIXt",  "difftime"};
  if (Rf_isS4(x)) return false;
  if (cur_is_frame(x) || Rf_isFunction(x) || !cur_has_own_class(x)) return true;
  if (Rf_inherits(x, "cuda_device_memory")) return true;
  SEXP class = Rf_getAttrib(x, R_ClassSymbol);
  for (int k = 0; k < LENGTH(class); k++) {
    const char *name = CHAR(STRING_ELT(class, k));
    bool is_known = strncmp(name, "cuda_", 5) == 0;
    for (size_t j = 0; j < sizeof known / sizeof *known; j++)
      is_known |= strcmp(name, known[j]) == 0;
    if (!is_known) return false;
  }
  return true;
}

static bool lists(SEXP row, const char *class) {
  SEXP classes = VECTOR_ELT(row, ROW_CLASSES);
  for (int k = 0; k < Rf_length(classes); k++)
    if (strcmp(CHAR(STRING_ELT(classes, k)), class) == 0) return true;
  return false;
}

/* Packages such as proxy give "dist" a shape of their own, which every row would see. */
static bool has_other_shape(SEXP x) {
  SEXP methods = cur_known_value(Rf_install(".__S3MethodsTable__."), R_BaseEnv);
  return Rf_inherits(x, "dist") && R_existsVarInFrame(methods, Rf_install("dim.dist"));
}

/* Whether this row knows the class of `x`, or its type if that is complex. */
bool cur_row_takes(SEXP row, SEXP x) {
  if (TYPEOF(x) == CPLXSXP) return lists(row, "complex") && !cur_has_own_class(x) && !Rf_isS4(x);
  if (!Rf_isObject(x) || cur_has_known_class(x)) return true;
  SEXP class = Rf_getAttrib(x, R_ClassSymbol);
  bool is_single = LENGTH(class) == 1 + Rf_inherits(x, "cuda_vector") || TYPEOF(x) == LANGSXP;
  return is_single && lists(row, CHAR(STRING_ELT(class, 0))) && !has_other_shape(x);
}

/* The names of the slots with the numbers of one of Matrix's matrices, values first. */
SEXP cur_slot_name(int place) { return Rf_install((const char *[]){"x", "i", "p"}[place]); }

/* The row of the function of R's that the S4 generic `f` was made from, or else NULL. Matrix makes
 * generics of chol(), t() and many more. */
SEXP cur_row_behind_generic(SEXP f) {
  SEXP name = Rf_getAttrib(f, Rf_install("generic"));
  if (!Rf_isString(name) || LENGTH(name) != 1) return NULL;
  SEXP original = cur_function_named(Rf_installTrChar(STRING_ELT(name, 0)), R_BaseEnv);
  return TYPEOF(original) == CLOSXP ? cur_row_of(original) : NULL;
}
