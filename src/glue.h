/* What the C files share. They hold the uses of R's API that need its macros, or that may raise an
 * R error, which must not jump over Rust's frames. */
#include <stdbool.h>

#include <Rinternals.h>
#include <Rversion.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
#define R_ClosureEnv CLOENV
#define R_ClosureFormals FORMALS
#define R_ClosureBody BODY
#endif

/* In entrypoint.c. */
SEXP cur_call(SEXP call);
bool cur_is_base_altrep(SEXP x, const char *prefix);
SEXP cur_namespace(const char *name);
bool cur_is_numbers(SEXP x);

/* In call.c. */
SEXP cur_base_function(const char *name);
bool cur_is_missing(SEXP name, SEXP frame);
bool cur_is_version(SEXP f);

/* In variables.c. */
typedef struct {
  /* ABSENT is an argument that was left out, and has no default. */
  enum { UNDEFINED, ABSENT, ACTIVE, DELAYED, KNOWN } state;
  /* If it is delayed, its code, which is to run in `scope`. */
  SEXP value;
  SEXP home, scope;
} variable;
variable cur_variable(SEXP name, SEXP env);
/* `place` counts from 0. */
variable cur_dots_item(int place, SEXP env);
/* These give NULL if there is none, or if to find it might run the user's code. */
SEXP cur_known_value(SEXP name, SEXP env);
SEXP cur_function_named(SEXP name, SEXP env);
/* Gives a variable that is known an equal value. An argument keeps its code, which is returned. */
SEXP cur_exchange_value(SEXP name, SEXP home, SEXP value);

/* In src/rust/bridge/vector_attributes.rs. */
bool cur_has_own_class(SEXP x);

/* In vector.c. */
SEXP cur_vector_inside(SEXP x);

/* In lost.c. */
SEXP cur_lost_state(SEXP x);
SEXP cur_lost_restore(SEXP class, SEXP state);

/* In fallback.c. */
void cur_note_fallback(double bytes);
