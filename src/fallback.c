/* Reporting a fallback that cur learns of only when C code reads a device vector.
 *
 * By default there is nothing to do. If the user has asked for reports, they must name the call,
 * and R's API has no way to the stack but its own sys.calls() and kin. Unlike other R code those
 * are safe anywhere, as they look no name up in a hashed environment, and format nothing. The
 * report is put into words later, by R/core-fallback.R. */
#include <string.h>

#include "glue.h"

enum policy { ALLOW, MESSAGE, REFUSE };

/* In src/rust/bridge/fallback.rs. */
int cur_fallback_policy(void);
void cur_fallback_defer(SEXP fallback);

static SEXP read_stack;
/* The user's call that the walker has left to R, and the reason. A primitive has no frame to show it. */
static SEXP running;

/* With no `reason`, the last one stands. */
void cur_set_running(SEXP call, SEXP reason) {
  SETCAR(running, call);
  if (reason) SETCADR(running, reason);
}

/* `reader` is a function of base R's environment that gives a list, with the calls first. */
SEXP cur_fallback_setup(SEXP reader) {
  cur_remember_namespace();
  R_PreserveObject(read_stack = Rf_lang1(reader));
  R_PreserveObject(running = Rf_list2(R_NilValue, R_NilValue));
  /* R loads its own functions at their first use, which does look names up. */
  Rf_eval(read_stack, R_BaseEnv);
  return R_NilValue;
}

static const char *callee_of(SEXP call) {
  return TYPEOF(CAR(call)) == SYMSXP ? CHAR(PRINTNAME(CAR(call))) : "";
}

/* These sorts, R's and data.table's, borrow the hashes of R's symbols, and an error would keep them
 * from giving those back. The last of the `calls` is the reader's. */
static bool must_finish(SEXP calls) {
  static const char *const sorts[] = {"order", "sort.list", "grouping", "forderv", "rbindlist"};
  int count = Rf_length(calls);
  const char *name = count > 1 ? callee_of(CAR(Rf_nthcdr(calls, count - 2))) : "";
  for (size_t k = 0; k < sizeof sorts / sizeof *sorts; k++)
    if (strcmp(name, sorts[k]) == 0) return true;
  return false;
}

/* Until print() has reached a method, it is only its argument that is being computed. */
static bool is_printing(SEXP calls) {
  for (; calls != R_NilValue; calls = CDR(calls))
    if (strncmp(callee_of(CAR(calls)), "print.", 6) == 0) return true;
  return false;
}

/* R's stack, or NULL if a fallback is not to be reported here. */
SEXP cur_fallback_stack(void) {
  if (cur_fallback_policy() == ALLOW) return R_NilValue;
  SEXP stack = Rf_eval(read_stack, R_BaseEnv);
  return is_printing(VECTOR_ELT(stack, 0)) ? R_NilValue : stack;
}

void cur_note_fallback(double bytes) {
  SEXP stack = PROTECT(cur_fallback_stack());
  if (stack != R_NilValue) {
    SEXP fallback = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"stack", "bytes", "call", "reason", ""}));
    SET_VECTOR_ELT(fallback, 0, stack);
    SET_VECTOR_ELT(fallback, 1, Rf_ScalarReal(bytes));
    SET_VECTOR_ELT(fallback, 2, CAR(running));
    SET_VECTOR_ELT(fallback, 3, CADR(running));
    if (cur_fallback_policy() == MESSAGE || must_finish(VECTOR_ELT(stack, 0)))
      cur_fallback_defer(fallback);
    else cur_call(Rf_lang2(Rf_install("report_fallback"), fallback));
    UNPROTECT(1);
  }
  UNPROTECT(1);
}
