/* Walking calls of R's primitives that evaluate all their arguments, and assignments. */
#include "walk.h"

static SEXP append(SEXP last, SEXP value, SEXP tag) {
  last = SETCDR(last, Rf_cons(value, R_NilValue));
  SET_TAG(last, tag);
  return last;
}

/* Adds the values of `...` to a pairlist, and gives its new end. */
SEXP cur_append_dots(SEXP last, SEXP env) {
  SEXP names = PROTECT(Rf_eval(PROTECT(Rf_lang1(cur_base_function("...names"))), env));
  for (int k = 0; cur_dots_item(k, env).state != UNDEFINED; k++) {
    SEXP name = cur_dots_name(k + 1),
         tag = names == R_NilValue ? R_BlankString : STRING_ELT(names, k);
    tag = tag == R_BlankString || tag == NA_STRING ? R_NilValue : Rf_installTrChar(tag);
    last = append(last, cur_is_missing(name, env) ? R_MissingArg : Rf_eval(name, env), tag);
  }
  UNPROTECT(2);
  return last;
}

static SEXP argument_value(SEXP code, const scope *in) {
  if (TYPEOF(code) == SYMSXP) {
    variable found = cur_variable(code, in->env);
    if (found.state == ABSENT || (found.state == DELAYED && cur_is_given(code, found.home) &&
                                  cur_is_missing(code, found.home)))
      return R_MissingArg;
  }
  return cur_walk(code, in);
}

/* Evaluates `arguments` into the pairlists that end at `values` and `codes`. The code of a value
 * from `...` is `...`. */
static void evaluate(SEXP arguments, SEXP values, SEXP codes, const scope *in) {
  for (; arguments != R_NilValue; arguments = CDR(arguments)) {
    SEXP code = CAR(arguments);
    if (code == R_DotsSymbol) cur_append_dots(values, in->env);
    else append(values, argument_value(code, in), TAG(arguments));
    for (; CDR(values) != R_NilValue; values = CDR(values)) codes = append(codes, code, R_NilValue);
  }
}

/* Puts such values in place of a copy's `arguments`, and lets go of them. */
static void put_values(SEXP arguments, SEXP values, SEXP codes, SEXP env) {
  for (; values != R_NilValue; values = CDR(values), codes = CDR(codes)) {
    if (CAR(codes) != R_DotsSymbol) {
      while (CAR(arguments) == R_DotsSymbol) arguments = CDR(arguments);
      SETCAR(arguments, cur_evaluated(CAR(codes), CAR(values), env));
      arguments = CDR(arguments);
    }
    SETCAR(values, R_NilValue);
  }
}

static bool has_unusable_dots(SEXP call, SEXP env) {
  while (call != R_NilValue && CAR(call) != R_DotsSymbol) call = CDR(call);
  return call != R_NilValue && cur_variable(R_DotsSymbol, env).state == UNDEFINED;
}

/* The methods of any other class may leave their arguments unevaluated, as data.table's do. */
static bool is_strict(SEXP object) { return !Rf_isObject(object) || cur_has_known_class(object); }

static void reach_method(SEXP call, SEXP values, const scope *in) {
  while (values != R_NilValue && !Rf_isObject(CAR(values))) values = CDR(values);
  if (values == R_NilValue || TYPEOF(CAR(call)) != SYMSXP || CAR(call) == R_Bracket2Symbol) return;
  if (cur_holds_long(CAR(values), in))
    cur_reach_method(CHAR(PRINTNAME(CAR(call))), CAR(values), in->env, R_BaseEnv, MAY_BE_LONG, in);
}

/* For .Call() and its kin, whose first value may be one of R's own routines that has a row. */
static bool calls_routine(SEXP call) {
  static const char *const callers[] = {".Call", ".C", ".Fortran", ".External", ".External2"};
  for (size_t k = 0; k < sizeof callers / sizeof *callers; k++)
    if (CAR(call) == Rf_install(callers[k])) return true;
  return false;
}

static SEXP try_routine(SEXP call, SEXP values, SEXP codes, const scope *in) {
  if (!calls_routine(call)) return NULL;
  SEXP row = TYPEOF(CAR(values)) == VECSXP ? cur_row_of(CAR(values)) : NULL;
  row_call it = {row, call, CDR(values), CDR(codes), in->env};
  SEXP value = row ? cur_try_row(&it, in) : NULL;
  if (cur_run.is_explained) cur_explain_routine(values, row != NULL, in);
  return value;
}

/* The first few arguments have their `values`, which it lets go of. Without all, there is no `row`. */
SEXP cur_finish_primitive(SEXP call, SEXP row, SEXP values, SEXP codes, const scope *in) {
  SEXP value = row ? cur_try_row(&(row_call){row, call, values, codes, in->env}, in)
                   : try_routine(call, values, codes, in);
  if (!value) {
    SEXP copy = PROTECT(Rf_shallow_duplicate(call));
    reach_method(call, values, in);
    put_values(CDR(copy), values, codes, in->env);
    cur_set_running(in->is_packaged ? R_NilValue : call, NULL);
    value = Rf_eval(copy, in->env);
    cur_set_running(R_NilValue, R_NilValue);
    cur_restore_method();
    UNPROTECT(1);
  }
  for (; values != R_NilValue; values = CDR(values)) SETCAR(values, R_NilValue);
  return value;
}

SEXP cur_walk_primitive(SEXP call, SEXP op, const scope *in) {
  if (CDR(call) == R_NilValue || has_unusable_dots(call, in->env)) return Rf_eval(call, in->env);
  SEXP labels = op == cur_base_function("c") ? cur_padded_labels(call, in) : NULL;
  if (labels) return labels;
  SEXP values = PROTECT(Rf_cons(R_NilValue, R_NilValue));
  SEXP codes = PROTECT(Rf_cons(R_NilValue, R_NilValue));
  SEXP arguments = CDR(call), row = cur_row_of(op);
  if (TYPEOF(op) == SPECIALSXP && CAR(arguments) != R_DotsSymbol) {
    append(values, argument_value(CAR(arguments), in), TAG(arguments));
    append(codes, CAR(arguments), R_NilValue);
    if (is_strict(CADR(values))) evaluate(CDR(arguments), CDR(values), CDR(codes), in);
    else row = NULL;
  } else if (TYPEOF(op) == BUILTINSXP || cur_dots_item(0, in->env).state == UNDEFINED ||
             cur_is_missing(cur_dots_name(1), in->env) ||
             is_strict(Rf_eval(cur_dots_name(1), in->env))) {
    if (!cur_reduce_together(arguments, values, codes, in)) evaluate(arguments, values, codes, in);
  }
  SEXP value = cur_finish_primitive(call, row, CDR(values), CDR(codes), in);
  UNPROTECT(2);
  return value;
}

static void assign(SEXP op, SEXP path, SEXP value, SEXP env) {
  SEXP quoted = PROTECT(cur_quoted(PROTECT(value)));
  Rf_eval(PROTECT(Rf_lang3(op, path, quoted)), env);
  SETCADR(quoted, R_NilValue);
  UNPROTECT(3);
}

/* The function that `part <- value` calls, if it may have a row. */
static SEXP setter_of(SEXP part) {
  if (CAR(part) == R_BracketSymbol) return Rf_install("[<-");
  if (CAR(part) == R_Bracket2Symbol) return Rf_install("[[<-");
  if (CDDR(part) != R_NilValue) return NULL;
  if (CAR(part) == Rf_install("diag")) return Rf_install("diag<-");
  return CAR(part) == Rf_install("storage.mode") ? Rf_install("storage.mode<-") : NULL;
}

/* For `target[...] <- value`. It gives the target's new value, or else puts the indices that it has
 * evaluated into `copy`, for R. */
static SEXP replace_part(SEXP call, SEXP copy, SEXP value, SEXP op, const scope *in) {
  bool is_outer = op == cur_base_function("<<-");
  SEXP part = CADR(call), path = CADR(part), env = is_outer ? R_ParentEnv(in->env) : in->env;
  if (!setter_of(part)) return NULL;
  SEXP setter = cur_behind_version(cur_function_named(setter_of(part), in->env));
  SEXP generic = Rf_isS4(setter) ? setter : NULL;
  SEXP row = generic ? cur_row_behind_generic(generic) : cur_row_of(setter);
  if (TYPEOF(path) == SYMSXP && cur_variable(path, env).state == DELAYED) Rf_eval(path, env);
  SEXP target = cur_item_at(path, env);
  bool takes_target = row && (CDDR(part) == R_NilValue ? cur_row_takes(row, target) : is_strict(target));
  if (!takes_target || target == R_NilValue || has_unusable_dots(part, in->env))
    return NULL;
  SEXP values = PROTECT(Rf_list1(target)), codes = PROTECT(Rf_list1(R_NilValue)), last = values;
  evaluate(CDDR(part), values, codes, in);
  while (CDR(last) != R_NilValue) last = CDR(last);
  append(last, value, Rf_install("value"));
  append(Rf_nthcdr(codes, Rf_length(codes) - 1), CADDR(call), R_NilValue);
  SEXP whole = cur_try_row(&(row_call){row, call, values, codes, in->env, .generic = generic}, in);
  PROTECT(whole ? whole : R_NilValue);
  SETCADR(last, R_NilValue);
  SETCDR(last, R_NilValue);
  /* R takes the target as it was before the indices were evaluated. */
  if (!whole && !cur_is_same(cur_item_at(path, env), target)) assign(op, path, target, in->env);
  SETCAR(values, R_NilValue);
  if (!whole)
    put_values(CDDR(SETCADR(copy, Rf_shallow_duplicate(part))), CDR(values), CDR(codes), in->env);
  UNPROTECT(3);
  return whole;
}

SEXP cur_walk_assignment(SEXP call, SEXP op, const scope *in) {
  SEXP target = CADR(call), env = in->env;
  if (TYPEOF(target) != LANGSXP && TYPEOF(CADDR(call)) != LANGSXP) return Rf_eval(call, env);
  SEXP value = PROTECT(cur_walk(CADDR(call), in)), copy = PROTECT(Rf_shallow_duplicate(call));
  /* This keeps an index from changing the value in place. */
  SETCADDR(copy, value);
  bool is_part = TYPEOF(target) == LANGSXP && CDR(target) != R_NilValue;
  SEXP whole = is_part ? replace_part(call, copy, value, op, in) : NULL;
  if (whole) {
    assign(op, CADR(target), whole, env);
    value = cur_invisibly(value);
  } else {
    SETCADDR(copy, cur_evaluated(CADDR(call), value, env));
    value = Rf_eval(copy, env);
  }
  UNPROTECT(2);
  return value;
}
