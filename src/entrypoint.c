/* Registration, and the few uses of R's API that need its macros or may raise an R error. */
#include <stdint.h>
#include <string.h>

#include "glue.h"
#include <R_ext/Rdynload.h>

#if R_VERSION < R_Version(4, 5, 0)
/* A function's argument gives its promise, which counts as shared. */
#define stored_value(name, env) Rf_findVarInFrame(env, name)
#else
#define stored_value(name, env) R_getVarEx(name, env, FALSE, R_NilValue)
#endif

#if R_VERSION < R_Version(4, 6, 0)
#define R_getAttribCount(x) Rf_length(ATTRIB(x))
#define R_altrep_class_name(x) CAR(ATTRIB(ALTREP_CLASS(x)))
#define R_altrep_class_package(x) CADR(ATTRIB(ALTREP_CLASS(x)))
#endif

void cur_register_routines(DllInfo *dll);
void cur_register_anchor(DllInfo *dll);
void cur_register_vectors(DllInfo *dll);
void cur_register_complex(DllInfo *dll);
void cur_register_labels(DllInfo *dll);
void cur_register_lost(DllInfo *dll);
void cur_register_api(void);
/* The routines for .External2(), which gives them the frame that it is called from. */
typedef SEXP external(SEXP call, SEXP op, SEXP arguments, SEXP frame);
external cur_run_version, cur_run_stub, cur_give_value, cur_walk_argument, cur_walk_function;
#define EXTERNAL(name, count) {#name, (DL_FUNC)(void (*)(void))cur_##name, count}

void cur_stop_compiling(SEXP unused);

void R_init_cur(DllInfo *dll) {
  static const R_ExternalMethodDef externals[] = {
      EXTERNAL(run_version, 1),   EXTERNAL(run_stub, 1),      EXTERNAL(give_value, 1),
      EXTERNAL(walk_argument, 0), EXTERNAL(walk_function, 2), {NULL, NULL, 0}};
  R_registerRoutines(dll, NULL, NULL, NULL, externals);
  cur_register_routines(dll);
  cur_register_anchor(dll);
  cur_register_vectors(dll);
  cur_register_complex(dll);
  cur_register_labels(dll);
  cur_register_lost(dll);
  cur_register_api();
  /* A compiler's thread must not outlive the libraries that it runs in. */
  SEXP until_exit = R_MakeExternalPtr(NULL, R_NilValue, R_NilValue);
  R_PreserveObject(until_exit);
  R_RegisterCFinalizerEx(until_exit, cur_stop_compiling, TRUE);
}

SEXP cur_namespace(const char *name) {
  SEXP found = R_FindNamespace(PROTECT(Rf_mkString(name)));
  UNPROTECT(1);
  return found;
}

static SEXP own_namespace;

/* At each loading, since that makes a new one. */
void cur_remember_namespace(void) {
  if (own_namespace) R_ReleaseObject(own_namespace);
  R_PreserveObject(own_namespace = cur_namespace("cur"));
}

SEXP cur_own_namespace(void) { return own_namespace; }

/* Evaluates `call` in cur's namespace. */
SEXP cur_call(SEXP call) {
  PROTECT(call);
  SEXP value = Rf_eval(call, own_namespace);
  UNPROTECT(1);
  return value;
}

/* Whether an ALTREP object is of one of base R's classes whose names start so. */
bool cur_is_base_altrep(SEXP x, const char *prefix) {
  return strcmp(CHAR(PRINTNAME(R_altrep_class_package(x))), "base") == 0 &&
         strncmp(CHAR(PRINTNAME(R_altrep_class_name(x))), prefix, strlen(prefix)) == 0;
}

/* Whether it is `a:b`, which R does not store. */
bool cur_is_sequence(SEXP x) { return ALTREP(x) && cur_is_base_altrep(x, "compact_"); }

bool cur_is_numbers(SEXP x) {
  return (TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP) && !Rf_isS4(x);
}

bool cur_is_s4(SEXP x) { return Rf_isS4(x); }

int cur_attribute_count(SEXP x) { return R_getAttribCount(x); }

/* If `target` names a variable whose value nothing else refers to, so that writing into it changes
 * that variable alone: the value's address, as a double. The value itself would then count as a
 * second reference, as would the caller's promise, which must not have been forced yet.
 *
 * A name that came through `...` may mean another variable in `env`. Then the address differs. */
SEXP cur_unshared_address(SEXP target, SEXP env) {
  if (TYPEOF(target) != SYMSXP || target == R_MissingArg) return R_NilValue;
  SEXP home = env;
  while (home != R_EmptyEnv && !R_existsVarInFrame(home, target)) home = R_ParentEnv(home);
  if (home == R_EmptyEnv || R_BindingIsActive(target, home) || R_BindingIsLocked(target, home))
    return R_NilValue;
  SEXP value = stored_value(target, home);
  if (!Rf_isVectorAtomic(value) || MAYBE_SHARED(value) || ALTREP(value)) return R_NilValue;
  return Rf_ScalarReal((double)(uintptr_t)value);
}

/* Sets those items of `list` that are not NULL in `items`. It works in place, as data.table does. */
SEXP cur_set_items(SEXP list, SEXP items) {
  for (R_xlen_t k = 0; k < XLENGTH(items); k++)
    if (VECTOR_ELT(items, k) != R_NilValue) SET_VECTOR_ELT(list, k, VECTOR_ELT(items, k));
  return R_NilValue;
}

/* The order in which sample() takes outcomes with these weights. Its sort is not stable. */
SEXP cur_likeliest_first(SEXP weights) {
  SEXP sorted = PROTECT(Rf_duplicate(weights)), order = Rf_allocVector(INTSXP, XLENGTH(weights));
  for (int k = 0; k < LENGTH(order); k++) INTEGER(order)[k] = k + 1;
  revsort(REAL(sorted), INTEGER(order), LENGTH(order));
  UNPROTECT(1);
  return order;
}

/* Lets R act on a Ctrl-C that stopped a native call. */
SEXP cur_check_interrupt(void) {
  R_CheckUserInterrupt();
  return R_NilValue;
}

/* In kernels/interpreter.cu, unless there was no C++ compiler. */
typedef void block_function(const void *fields, unsigned block, unsigned blocks);
__attribute__((weak)) block_function cur_interpret;

block_function *cur_interpreter(void) { return cur_interpret; }
