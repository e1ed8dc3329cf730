/* Walking code: blocks, conditions, and the choice of what to do with a call. */
#include <limits.h>

#include "walk.h"

static bool is(SEXP op, const char *name) { return op == cur_base_function(name); }

SEXP cur_invisibly(SEXP value) {
  SEXP quoted = PROTECT(cur_quoted(value));
  value = Rf_eval(PROTECT(Rf_lang2(cur_base_function("invisible"), quoted)), R_BaseEnv);
  SETCADR(quoted, R_NilValue);
  UNPROTECT(2);
  return value;
}

/* To evaluate a constant makes the result visible. */
SEXP cur_visibly(SEXP value) {
  Rf_eval(R_NilValue, R_BaseEnv);
  return value;
}

static SEXP walk_block(SEXP call, const scope *in) {
  SEXP srcrefs = Rf_getAttrib(call, Rf_install("srcref")), value = Rf_eval(R_NilValue, in->env);
  scope statement = *in;
  for (int k = 1; (call = CDR(call)) != R_NilValue; k++) {
    if (TYPEOF(srcrefs) == VECSXP && k < LENGTH(srcrefs)) statement.srcref = VECTOR_ELT(srcrefs, k);
    value = cur_walk(CAR(call), &statement);
  }
  return value;
}

/* Has R make a call whose first argument, and perhaps its second, are evaluated already. With
 * `walks_rest`, the others are walked if R comes to them. */
static SEXP finish_in_r(SEXP call, SEXP first, SEXP second, bool walks_rest, const scope *in) {
  SEXP copy = PROTECT(Rf_shallow_duplicate(call));
  SETCADR(copy, cur_evaluated(CADR(call), first, in->env));
  if (second) SETCADDR(copy, cur_evaluated(CADDR(call), second, in->env));
  for (SEXP rest = CDDR(copy); walks_rest && rest != R_NilValue; rest = CDR(rest))
    SETCAR(rest, cur_lazily(CAR(rest), in));
  SEXP value = Rf_eval(copy, in->env);
  UNPROTECT(1);
  return value;
}

/* TRUE, FALSE, or NA for anything of which R may have more to say. */
static int plain_truth(SEXP x) {
  return TYPEOF(x) == LGLSXP && XLENGTH(x) == 1 && !Rf_isObject(x) ? LOGICAL_ELT(x, 0) : NA_LOGICAL;
}

static SEXP walk_if(SEXP call, const scope *in) {
  SEXP test = PROTECT(cur_walk(CADR(call), in)), value;
  int truth = cur_is_numbers(test) && XLENGTH(test) == 1 ? Rf_asLogical(test) : NA_LOGICAL;
  if (truth == NA_LOGICAL) value = finish_in_r(call, test, NULL, false, in);
  else if (truth) value = cur_walk(CADDR(call), in);
  else value = CDDDR(call) == R_NilValue ? cur_invisibly(R_NilValue) : cur_walk(CADDDR(call), in);
  UNPROTECT(1);
  return value;
}

/* `&&` goes on if its first operand is TRUE, and `||` if it is FALSE. */
static SEXP walk_logic(SEXP call, int goes_on, const scope *in) {
  SEXP first = PROTECT(cur_walk(CADR(call), in));
  SEXP second = plain_truth(first) == goes_on ? cur_walk(CADDR(call), in) : NULL;
  PROTECT(second ? second : first);
  SEXP value = finish_in_r(call, first, second, false, in);
  UNPROTECT(2);
  return value;
}

/* For `$`, `@` and switch(), which evaluate their first argument first. */
static SEXP walk_first(SEXP call, bool has_branches, const scope *in) {
  SEXP first = PROTECT(cur_walk(CADR(call), in));
  bool is_choice = has_branches && (TYPEOF(first) == STRSXP || cur_is_numbers(first)) &&
                   XLENGTH(first) == 1 && !Rf_isObject(first);
  SEXP value = finish_in_r(call, first, NULL, is_choice, in);
  UNPROTECT(1);
  return value;
}

static bool has_usual_arguments(SEXP call, int least, int most) {
  int count = 0;
  for (SEXP rest = CDR(call); rest != R_NilValue; rest = CDR(rest), count++)
    if (CAR(rest) == R_DotsSymbol) return false;
  return count >= least && count <= most && CADR(call) != R_MissingArg &&
         TAG(CDR(call)) == R_NilValue;
}

static SEXP leave(SEXP op, SEXP code, const scope *in) {
  SEXP value = Rf_eval(PROTECT(Rf_lang2(op, cur_lazily(code, in))), in->env);
  UNPROTECT(1);
  return value;
}

/* R's primitives that choose which of their arguments to evaluate. */
static SEXP walk_special(SEXP call, SEXP op, const scope *in) {
  if (is(op, "{")) return walk_block(call, in);
  if (is(op, "[") || is(op, "[[") || cur_row_of(op)) return cur_walk_primitive(call, op, in);
  if ((is(op, "<-") || is(op, "=") || is(op, "<<-")) && has_usual_arguments(call, 2, 2))
    return cur_walk_assignment(call, op, in);
  if (is(op, "if") && has_usual_arguments(call, 2, 3)) return walk_if(call, in);
  if ((is(op, "&&") || is(op, "||")) && has_usual_arguments(call, 2, 2))
    return walk_logic(call, is(op, "&&"), in);
  int count = is(op, "for") ? 3 : is(op, "while") ? 2 : is(op, "repeat") ? 1 : 0;
  if (count > 0 && has_usual_arguments(call, count, count)) return cur_walk_loop(call, op, in);
  if (is(op, "switch") && has_usual_arguments(call, 2, INT_MAX)) return walk_first(call, true, in);
  if ((is(op, "$") || is(op, "@")) && has_usual_arguments(call, 2, 2) &&
      TYPEOF(CADR(call)) == LANGSXP)
    return walk_first(call, false, in);
  if (is(op, "return") && has_usual_arguments(call, 1, 1))
    return leave(op, CADR(call), in);
  return Rf_eval(call, in->env);
}

/* As R finds it, which may evaluate an argument. NULL if R would fail, or run other code. */
static SEXP callee_named(SEXP name, SEXP env) {
  for (;;) {
    variable found = cur_variable(name, env);
    if (found.state != KNOWN && found.state != DELAYED) return NULL;
    SEXP value = found.state == KNOWN ? found.value : Rf_eval(name, found.home);
    if (Rf_isFunction(value)) return value;
    env = R_ParentEnv(found.home);
  }
}

SEXP cur_walk_call(SEXP call, const scope *in) {
  SEXP head = CAR(call), value;
  SEXP f = TYPEOF(head) == SYMSXP ? callee_named(head, in->env) : cur_walk(head, in);
  if (!f) return Rf_eval(call, in->env);
  f = PROTECT(cur_behind_version(f));
  if (TYPEOF(f) == CLOSXP) {
    value = cur_walk_closure(call, f, in);
  } else {
    bool is_repeatable = TYPEOF(head) != LANGSXP || CAR(head) == R_DoubleColonSymbol;
    call = PROTECT(is_repeatable ? call : Rf_lcons(f, CDR(call)));
    if (TYPEOF(f) == SPECIALSXP) value = walk_special(call, f, in);
    else if (TYPEOF(f) == BUILTINSXP) value = cur_walk_primitive(call, f, in);
    else value = Rf_eval(PROTECT(Rf_lcons(cur_quoted(f), CDR(call))), in->env), UNPROTECT(1);
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return value;
}

SEXP cur_walk(SEXP code, const scope *in) {
  if (TYPEOF(code) != LANGSXP) return Rf_eval(code, in->env);
  R_CheckStack();
  cur_set_running(R_NilValue, R_NilValue);
  if (in->at->idle < 1 << 30) in->at->idle++;
  bool is_explained = cur_run.is_explained && !in->is_packaged && !in->is_foreign;
  return is_explained ? cur_walk_explained(code, in) : cur_walk_call(code, in);
}
