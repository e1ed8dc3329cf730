/* Following a call into its S3 method.
 *
 * R does the dispatching itself. It looks first where the generic was called from, so for that
 * moment a copy of the method, which enters the walker, is put there under the method's name. */
#include <stdio.h>
#include <string.h>

#include "walk.h"

static SEXP method_named(SEXP name, SEXP caller, SEXP home) {
  variable near = cur_variable(name, caller);
  if (near.state != UNDEFINED) {
    /* Of the search path, R takes only the global environment, and then what is registered. */
    SEXP top = Rf_topenv(R_NilValue, caller), env = caller;
    while (env != near.home && env != top) env = R_ParentEnv(env);
    if (env == near.home) return cur_function_named(name, env);
  }
  SEXP table = cur_known_value(Rf_install(".__S3MethodsTable__."), Rf_topenv(R_NilValue, home));
  bool is_registered = Rf_isEnvironment(table) && R_existsVarInFrame(table, name);
  return is_registered ? Rf_eval(name, table) : R_NilValue;
}

/* The method, and its `name`, or else NULL. `home` is the generic's environment. */
static SEXP method_for(const char *generic, SEXP object, SEXP caller, SEXP home, bool skips_mark,
                       SEXP *name) {
  SEXP quoted = PROTECT(cur_quoted(object));
  SEXP classes =
      PROTECT(Rf_eval(PROTECT(Rf_lang2(cur_base_function(".class2"), quoted)), R_BaseEnv));
  SETCADR(quoted, R_NilValue);
  /* The primitives' groups. One that the generic is not in does no harm, as R will not call it. */
  const char *generics[] = {generic, "Ops", "Math", "Summary"};
  SEXP method = R_NilValue;
  for (int k = 0; k <= LENGTH(classes) && !Rf_isFunction(method); k++) {
    const char *class = k < LENGTH(classes) ? Rf_translateChar(STRING_ELT(classes, k)) : "default";
    if (skips_mark && strcmp(class, "cuda_vector") == 0) continue;
    for (int g = 0; g < (home == R_BaseEnv ? 4 : 1) && !Rf_isFunction(method); g++) {
      char text[512];
      snprintf(text, sizeof text, "%s.%s", generics[g], class);
      method = method_named(*name = Rf_install(text), caller, home);
    }
  }
  UNPROTECT(3);
  return method;
}

/* Whether a method is neither R's own nor cur's. `home` is its generic's environment. */
static bool is_foreign(SEXP method, SEXP home) {
  if (TYPEOF(method) != CLOSXP) return false;
  SEXP its_home = Rf_topenv(R_NilValue, R_ClosureEnv(method));
  return its_home != home && its_home != R_BaseNamespace && its_home != cur_own_namespace();
}

/* Whether the closure `generic`, of this `name`, would come to a method that is not R's own, if the
 * object had no mark. */
bool cur_has_other_method(SEXP generic, SEXP name, SEXP object, SEXP caller) {
  SEXP home = R_ClosureEnv(generic);
  return is_foreign(method_for(CHAR(STRING_ELT(name, 0)), object, caller, home, true, &name), home);
}

/* The generics that R's functions in the table, or cur's rows for them, call on plain numbers. */
static const struct { const char *package, *names[26]; } inner_generics[] = {
    {"base", {"all.equal", "anyDuplicated", "aperm", "as.array", "as.data.frame", "as.list",
              "as.matrix", "chol", "cut", "determinant", "diff", "duplicated", "isSymmetric", "mean",
              "pretty", "qr", "rev", "rowsum", "scale", "seq", "solve", "sort", "split", "t", "unique"}},
    {"stats", {"median", "quantile", "reorder"}},
    {"utils", {"head", "tail"}}};
static const char *const plain_classes[] = {"matrix",  "array",   "numeric", "double",
                                            "integer", "logical", "complex"};

/* A method's `name`, and the namespace of its generic with its `table` of methods. */
typedef struct { SEXP name, home, table; } inner_method;

/* Every method that those could have. The last has no name. */
static const inner_method *inner_methods(void) {
  enum { CLASSES = sizeof plain_classes / sizeof *plain_classes };
  static inner_method all[sizeof inner_generics / sizeof(char *) * CLASSES];
  if (all->name) return all;
  inner_method *next = all;
  for (size_t p = 0; p < sizeof inner_generics / sizeof *inner_generics; p++) {
    SEXP home = R_FindNamespace(PROTECT(Rf_mkString(inner_generics[p].package)));
    SEXP table = Rf_eval(Rf_install(".__S3MethodsTable__."), home);
    R_PreserveObject(home);
    for (const char *const *generic = inner_generics[p].names; *generic; generic++) {
      for (int k = 0; k < CLASSES; k++) {
        char text[64];
        snprintf(text, sizeof text, "%s.%s", *generic, plain_classes[k]);
        *next++ = (inner_method){Rf_install(text), home, table};
      }
    }
    UNPROTECT(1);
  }
  return all;
}

/* The name of somebody's method for plain numbers, such as `t.matrix`, or else NULL. R's functions
 * and cur's rows do not call the same generics, so with one of those their answers may differ. */
SEXP cur_plain_method(void) {
  for (const inner_method *it = inner_methods(); it->name; it++) {
    bool is_global = R_existsVarInFrame(R_GlobalEnv, it->name);
    if ((is_global && is_foreign(cur_known_value(it->name, R_GlobalEnv), it->home)) ||
        (R_existsVarInFrame(it->table, it->name) && is_foreign(Rf_eval(it->name, it->table), it->home)))
      return it->name;
  }
  return R_NilValue;
}

/* While a copy is in place: its name, its environment, the copy, and any function that it hides. */
static SEXP placed;

void cur_restore_method(void) {
  if (!placed) return;
  SEXP name = CAR(placed), env = CADR(placed);
  if (cur_known_value(name, env) == CADDR(placed) && !R_EnvironmentIsLocked(env)) {
    if (CADDDR(placed) == R_NilValue) R_removeVarFromFrame(name, env);
    else Rf_defineVar(name, CADDDR(placed), env);
  }
  R_ReleaseObject(placed);
  placed = NULL;
}

void cur_reach_method(const char *generic, SEXP object, SEXP caller, SEXP home, int hints,
                      const scope *in) {
  cur_restore_method();
  if (Rf_isS4(object) || R_EnvironmentIsLocked(caller) || caller == R_BaseEnv) return;
  SEXP name, method = PROTECT(method_for(generic, object, caller, home, false, &name));
  bool is_hidden = R_existsVarInFrame(caller, name);
  bool may_hide =
      !is_hidden || (cur_known_value(name, caller) == method && !R_BindingIsLocked(name, caller));
  if (may_hide && cur_is_walkable(method)) {
    if (cur_holds_long(object, in)) hints |= MAY_BE_LONG;
    SEXP copy = PROTECT(cur_entering_copy(method, hints | IS_PASSED, in));
    R_PreserveObject(placed = Rf_list4(name, caller, copy, is_hidden ? method : R_NilValue));
    Rf_defineVar(name, copy, caller);
    UNPROTECT(1);
  }
  UNPROTECT(1);
}

/* For NextMethod() in a method that has no class after its own, such as model.matrix.lm(). */
void cur_reach_default(const scope *in) {
  const char *names[] = {".Generic", ".Class", ".GenericCallEnv", ".GenericDefEnv"};
  SEXP known[4];
  for (int k = 0; k < 4; k++) {
    if (!R_existsVarInFrame(in->env, Rf_install(names[k]))) return;
    known[k] = cur_known_value(Rf_install(names[k]), in->env);
  }
  bool is_last = Rf_isString(known[0]) && LENGTH(known[0]) == 1 && Rf_length(known[1]) <= 1;
  if (is_last && Rf_isEnvironment(known[2]) && Rf_isEnvironment(known[3]))
    cur_reach_method(CHAR(STRING_ELT(known[0], 0)), R_NilValue, known[2], known[3], MAY_BE_LONG, in);
}

/* The first call of UseMethod() in a function's body, or else NULL. */
SEXP cur_dispatch_in(SEXP code) {
  if (TYPEOF(code) != LANGSXP || CAR(code) == Rf_install("function")) return NULL;
  if (CAR(code) == Rf_install("UseMethod")) return code;
  SEXP found = NULL;
  for (; !found && code != R_NilValue; code = CDR(code)) found = cur_dispatch_in(CAR(code));
  return found;
}

/* For a `generic` that R is about to run in `frame`. */
void cur_follow_dispatch(SEXP generic, SEXP frame, const scope *in) {
  SEXP body = R_ClosureExpr(generic), call = cur_dispatch_in(body);
  SEXP first = TAG(R_ClosureFormals(generic));
  if (first == R_DotsSymbol) first = cur_dots_name(1);
  if (Rf_length(call) != 2 || !Rf_isString(CADR(call)) || LENGTH(CADR(call)) != 1 ||
      first == R_NilValue || cur_is_missing(first, frame))
    return;
  /* Other code before it must find the object as unevaluated as it would have, if that could show. */
  bool comes_first = body == call || (CAR(body) == R_BraceSymbol && CADR(body) == call);
  if (!comes_first && !cur_is_at_hand(first, frame)) return;
  SEXP object = PROTECT(Rf_eval(first, frame));
  cur_reach_method(CHAR(STRING_ELT(CADR(call), 0)), object, cur_caller_of(frame),
                   R_ClosureEnv(generic), in->is_packaged ? MAY_BE_LONG : 0, in);
  UNPROTECT(1);
}
