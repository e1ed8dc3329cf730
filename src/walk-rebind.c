/* Moving the value of a variable between the host and the device. Nothing but the time shows it. */
#include "walk.h"

/* A package's C code may change a variable's attributes in place, and count on its caller to see
 * that. */
static bool may_rebind(SEXP name, SEXP home) {
  if (R_BindingIsLocked(name, home)) return false;
  if (!cur_scope(home, NULL, NULL).is_packaged) return true;
  return Rf_asLogical(cur_call(Rf_lang2(Rf_install("may_rebind_in"), Rf_topenv(R_NilValue, home))));
}

/* If `path` still has the value `old`, gives it the `new` one. So too the variable that was given
 * for it, if it is an argument. */
static void rebind(SEXP path, SEXP env, SEXP old, SEXP new) {
  if (cur_item_at(path, env) != old) return;
  if (TYPEOF(path) == SYMSXP) {
    SEXP home = cur_variable(path, env).home;
    if (!may_rebind(path, home)) return;
    SEXP code = PROTECT(cur_exchange_value(path, home, new));
    if (Rf_isLanguage(code) || TYPEOF(code) == SYMSXP) rebind(code, cur_caller_of(home), old, new);
    UNPROTECT(1);
    return;
  }
  SEXP list = PROTECT(cur_item_at(CADR(path), env)), copy = PROTECT(Rf_shallow_duplicate(list));
  for (R_xlen_t k = 0; k < XLENGTH(copy); k++)
    if (VECTOR_ELT(copy, k) == old) SET_VECTOR_ELT(copy, k, new);
  rebind(CADR(path), env, list, copy);
  UNPROTECT(2);
}

/* As `cur_vector_over()`, for each slot of one of Matrix's matrices. */
static SEXP matrix_over(SEXP uploaded, SEXP plain) {
  SEXP copy = PROTECT(Rf_shallow_duplicate(plain));
  for (int k = 0; k < MATRIX_SLOTS; k++) {
    SEXP name = cur_slot_name(k), slot = Rf_getAttrib(plain, name);
    if (slot == R_NilValue || cur_is_on_device(slot)) continue;
    SEXP both = PROTECT(cur_vector_over(Rf_getAttrib(uploaded, name), slot));
    if (both != R_NilValue) Rf_setAttrib(copy, name, both);
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return copy;
}

/* So that the operand `plain`, whose code this is, is uploaded only once. */
void cur_keep_uploaded(SEXP code, SEXP env, SEXP plain, SEXP uploaded) {
  bool is_matrix = TYPEOF(plain) == S4SXP;
  if ((!is_matrix && !cur_is_numbers(plain)) || cur_item_at(code, env) != plain) return;
  SEXP both = PROTECT(is_matrix ? matrix_over(uploaded, plain) : cur_vector_over(uploaded, plain));
  if (both != R_NilValue) rebind(code, env, plain, both);
  UNPROTECT(1);
}

/* Whether a variable's value `x` is its `earlier` one, though perhaps uploaded since. */
bool cur_is_same(SEXP x, SEXP earlier) {
  return x == earlier || (cur_vector_inside(x) == x && cur_is_numbers(earlier) &&
                          DATAPTR_OR_NULL(x) && DATAPTR_OR_NULL(x) == DATAPTR_OR_NULL(earlier));
}

/* For a long loop of scalar code, since R reads and writes single elements fastest in its own
 * vectors. */
void cur_bring_home(SEXP code, SEXP env) {
  if (cur_run.has_mark) return;
  SEXP x = PROTECT(cur_item_at(code, env));
  if (cur_vector_holding(x) != R_NilValue && !Rf_inherits(x, "cuda_vector")) {
    rebind(code, env, x, PROTECT(cur_vector_on_host(x)));
    UNPROTECT(1);
  }
  UNPROTECT(1);
  if (TYPEOF(code) != LANGSXP || CAR(code) == R_DollarSymbol) return;
  while ((code = CDR(code)) != R_NilValue) cur_bring_home(CAR(code), env);
}
