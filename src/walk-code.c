/* Code that does one thing, and shows as another.
 *
 * R's byte code keeps the code that it was compiled from, and that is what substitute(),
 * sys.call(), body() and an error's message show. The few instructions here are assembled by hand,
 * as the compiler takes a thousand times as long. Their numbers are part of the format of every
 * installed package. An R that no longer runs this version evaluates the code that is shown, which
 * is right. */
#include "walk.h"

enum { VERSION = 12 };
enum {
  RETURN = 1,
  BRIFNOT = 3,
  POP = 4,
  LDCONST = 16,
  GETBUILTIN = 26,
  GETINTLBUILTIN = 27,
  CHECKFUN = 28,
  MAKEPROM = 29,
  DOMISSING = 30,
  SETTAG = 31,
  DODOTS = 32,
  PUSHCONSTARG = 34,
  PUSHTRUEARG = 36,
  CALL = 38,
  CALLBUILTIN = 39,
  CALLSPECIAL = 40
};

static SEXP stub_routine, value_routine, live_pointer, null_pointer;

/* `routines` has those that serve stubs and evaluated arguments. */
void cur_code_setup(SEXP routines) {
  R_PreserveObject(routines);
  stub_routine = VECTOR_ELT(routines, 0);
  value_routine = VECTOR_ELT(routines, 1);
  R_PreserveObject(live_pointer = R_MakeExternalPtr(&live_pointer, R_NilValue, R_NilValue));
  R_PreserveObject(null_pointer = R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
}

SEXP cur_quoted(SEXP value) { return Rf_lang2(cur_base_function("quote"), value); }

/* The first of the `constants` is what it shows as. */
static SEXP assemble(const int *instructions, int count, SEXP constants) {
  SEXP code = PROTECT(Rf_allocVector(INTSXP, count + 1));
  INTEGER(code)[0] = VERSION;
  for (int k = 0; k < count; k++) INTEGER(code)[k + 1] = instructions[k];
  SEXP making = PROTECT(Rf_lang3(Rf_install("mkCode"), code, constants));
  SEXP made = Rf_eval(PROTECT(Rf_lang2(Rf_install(".Internal"), making)), R_BaseEnv);
  UNPROTECT(3);
  return made;
}

static SEXP list_of(int count, const SEXP *items) {
  SEXP list = Rf_allocVector(VECSXP, count);
  for (int k = 0; k < count; k++) SET_VECTOR_ELT(list, k, items[k]);
  return list;
}

SEXP cur_shown_as(SEXP shown, SEXP code) {
  SEXP block = PROTECT(Rf_lang2(R_BraceSymbol, code));
  SEXP constants = PROTECT(list_of(2, (SEXP[]){shown, block}));
  SEXP made = assemble((const int[]){CALLSPECIAL, 1, RETURN}, 3, constants);
  UNPROTECT(2);
  return made;
}

/* Code that comes back to the walker, at `cur_run_stub()`. It may be saved, inside an argument that
 * was never evaluated. Saving clears a pointer, by which it knows to run the `shown` code instead.
 */
SEXP cur_stub(enum stub kind, SEXP shown, SEXP subject, int detail, const scope *in) {
  enum { SHOWN, IDENTICAL, LIVE, CLEARED, EXTERNAL, ROUTINE, TASK, BLOCK, COUNT };
  enum { IF_LIVE = 18 };
  const int instructions[] = {
      /* if (identical(live, cleared)) */
      GETINTLBUILTIN, IDENTICAL, PUSHCONSTARG, LIVE, PUSHCONSTARG, CLEARED, PUSHTRUEARG,
      PUSHTRUEARG, PUSHTRUEARG, CALLBUILTIN, SHOWN, BRIFNOT, SHOWN, IF_LIVE,
      /* { shown } */
      CALLSPECIAL, BLOCK, RETURN,
      /* else .External2(routine, task) */
      GETBUILTIN, EXTERNAL, PUSHCONSTARG, ROUTINE, PUSHCONSTARG, TASK, CALLBUILTIN, SHOWN,
      /* and for a generic, go on to { shown } */
      kind == ENTER_GENERIC ? POP : RETURN, CALLSPECIAL, BLOCK, RETURN};
  SEXP numbers = PROTECT(Rf_allocVector(INTSXP, 3));
  INTEGER(numbers)[0] = kind;
  INTEGER(numbers)[1] = detail;
  INTEGER(numbers)[2] = cur_site_place(in->at);
  SEXP task = PROTECT(list_of(3, (SEXP[]){numbers, subject, in->srcref}));
  SEXP block = PROTECT(Rf_lang2(R_BraceSymbol, shown));
  SEXP constants =
      PROTECT(list_of(COUNT, (SEXP[]){shown, Rf_install("identical"), live_pointer, null_pointer,
                                      Rf_install(".External2"), stub_routine, task, block}));
  SEXP made = assemble(instructions, sizeof instructions / sizeof(int), constants);
  UNPROTECT(4);
  return made;
}

/* An argument that is walked if and when R evaluates it. */
SEXP cur_lazily(SEXP code, const scope *in) {
  bool is_worth = TYPEOF(code) == LANGSXP && CAR(code) != R_QuoteSymbol &&
                  CAR(code) != Rf_install("~") && CAR(code) != Rf_install("function");
  return is_worth ? cur_stub(WALK, code, code, in->is_foreign, in) : code;
}

/* An argument for one of R's primitives, whose `value` is known already. As it is evaluated it
 * turns back into its `code`, so an error, a warning or a method sees the call as it was written.
 */
SEXP cur_evaluated(SEXP code, SEXP value, SEXP env) {
  if (TYPEOF(code) == LANGSXP) {
    SEXP task = PROTECT(Rf_cons(value, code));
    SEXP external = cur_base_function(".External2");
    SEXP stand_in = Rf_lang3(external, value_routine, cur_quoted(task));
    UNPROTECT(1);
    return stand_in;
  }
  if (TYPEOF(code) != SYMSXP || value == R_MissingArg) return code;
  /* A later argument may have changed the variable. */
  variable now = cur_variable(code, env);
  bool is_same = now.state == UNDEFINED || (now.state == KNOWN && cur_is_same(now.value, value));
  return is_same ? code : cur_quoted(value);
}

SEXP cur_give_value(SEXP stand_in, SEXP op, SEXP arguments, SEXP env) {
  (void)op, (void)env;
  SEXP task = CADR(arguments), value = PROTECT(CAR(task)), code = CDR(task);
  SETCAR(stand_in, CAR(code));
  SETCDR(stand_in, CDR(code));
  /* R copies a value that it finds to be referred to twice. */
  SETCAR(task, R_NilValue);
  UNPROTECT(1);
  return value;
}

/* Calls the closure `f` with a pairlist of code for its `arguments`, under the name of `call`. */
SEXP cur_call_as_written(SEXP call, SEXP f, SEXP arguments, const scope *in) {
  int given = Rf_length(arguments), count = 0, used = 2;
  SEXP constants = PROTECT(Rf_allocVector(VECSXP, 4 + 2 * given));
  int *next = INTEGER(PROTECT(Rf_allocVector(INTSXP, 6 + 4 * given)));
  SET_VECTOR_ELT(constants, 0, call);
  SET_VECTOR_ELT(constants, 1, f);
  next[count++] = LDCONST, next[count++] = 1, next[count++] = CHECKFUN;
  for (; arguments != R_NilValue; arguments = CDR(arguments)) {
    SEXP code = CAR(arguments);
    next[count++] = code == R_DotsSymbol ? DODOTS : code == R_MissingArg ? DOMISSING : MAKEPROM;
    if (code == R_DotsSymbol) continue;
    if (code != R_MissingArg) SET_VECTOR_ELT(constants, next[count++] = used++, code);
    if (TAG(arguments) == R_NilValue) continue;
    next[count++] = SETTAG;
    SET_VECTOR_ELT(constants, next[count++] = used++, TAG(arguments));
  }
  next[count++] = CALL, next[count++] = 0, next[count++] = RETURN;
  if (in->srcref != R_NilValue) {
    /* For traceback(): each instruction's place in the source, by the number of a constant. */
    SET_VECTOR_ELT(constants, used, in->srcref);
    SEXP places = SET_VECTOR_ELT(constants, used + 1, Rf_allocVector(INTSXP, count + 1));
    for (int k = 0; k <= count; k++) INTEGER(places)[k] = used;
    Rf_setAttrib(places, R_ClassSymbol, Rf_mkString("srcrefsIndex"));
  }
  SEXP value = Rf_eval(PROTECT(assemble(next, count, constants)), in->env);
  UNPROTECT(3);
  return value;
}
