/* Registration, and the few uses of R's API that need its macros or may raise an R error. */
#include <stdint.h>

#include <Rinternals.h>
#include <Rversion.h>
#include <R_ext/Rdynload.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
/* A function's argument gives its promise, which counts as shared. */
#define stored_value(name, env) Rf_findVarInFrame(env, name)
#else
#define stored_value(name, env) R_getVarEx(name, env, FALSE, R_NilValue)
#endif

void cur_register_routines(DllInfo *dll);
void cur_register_anchor(DllInfo *dll);
void cur_register_vectors(DllInfo *dll);
void cur_register_api(void);

void R_init_cur(DllInfo *dll) {
  cur_register_routines(dll);
  cur_register_anchor(dll);
  cur_register_vectors(dll);
  cur_register_api();
}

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

/* Lets R act on a Ctrl-C that stopped a native call. */
SEXP cur_check_interrupt(void) {
  R_CheckUserInterrupt();
  return R_NilValue;
}
