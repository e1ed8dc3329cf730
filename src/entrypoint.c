/* Registration, and the few uses of R's API that need its macros or may raise an R error. */
#include <Rinternals.h>
#include <Rversion.h>
#include <R_ext/Rdynload.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
#endif

void cur_register_routines(DllInfo *dll);

void R_init_cur(DllInfo *dll) { cur_register_routines(dll); }

/* Whether `target` is a variable whose value nothing else refers to, so that writing into it
 * changes that variable alone. The caller must not have forced its own promise yet. */
SEXP cur_is_unshared(SEXP target, SEXP call, SEXP env) {
  if (TYPEOF(target) != SYMSXP || target == R_MissingArg) return Rf_ScalarLogical(FALSE);
  /* A name that came through `...` belongs to some other frame. */
  for (SEXP rest = call; rest != R_NilValue; rest = CDR(rest))
    if (CAR(rest) == R_DotsSymbol) return Rf_ScalarLogical(FALSE);
  SEXP home = env;
  while (home != R_EmptyEnv && !R_existsVarInFrame(home, target)) home = R_ParentEnv(home);
  if (home == R_EmptyEnv || R_BindingIsActive(target, home) || R_BindingIsLocked(target, home))
    return Rf_ScalarLogical(FALSE);
  SEXP value = Rf_eval(target, home);
  return Rf_ScalarLogical(!MAYBE_SHARED(value) && !ALTREP(value) && !Rf_isS4(value));
}

/* Lets R act on a Ctrl-C that stopped a native call. */
SEXP cur_check_interrupt(void) {
  R_CheckUserInterrupt();
  return R_NilValue;
}
