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

/* As in holder.rs: to download this many is no fallback. */
enum { FEW_ELEMENTS = 10000 };

/* In entrypoint.c. */
SEXP cur_call(SEXP call);
bool cur_is_base_altrep(SEXP x, const char *prefix);
void cur_remember_namespace(void);
SEXP cur_namespace(const char *name);
SEXP cur_own_namespace(void);
bool cur_is_numbers(SEXP x);
bool cur_is_sequence(SEXP x);
int cur_attribute_count(SEXP x);

/* In call.c. */
SEXP cur_base_function(const char *name);
bool cur_is_missing(SEXP name, SEXP frame);
bool cur_is_marked(SEXP x);
bool cur_is_version(SEXP f);
SEXP cur_behind_version(SEXP f);
SEXP cur_dots_name(int k);
SEXP cur_codes_of(SEXP name, SEXP frame);
SEXP cur_has_device_data(SEXP x);
SEXP cur_may_hold_ours(SEXP x);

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
/* Whether it is an argument that a caller gave, and that has not been evaluated yet. */
bool cur_is_given(SEXP name, SEXP frame);
/* These give NULL if there is none, or if to find it might run the user's code. */
SEXP cur_known_value(SEXP name, SEXP env);
SEXP cur_function_named(SEXP name, SEXP env);
/* Gives a variable that is known an equal value. An argument keeps its code, which is returned. */
SEXP cur_exchange_value(SEXP name, SEXP home, SEXP value);

/* In src/rust/bridge/vector_attributes.rs. */
bool cur_has_own_class(SEXP x);
void cur_mark(SEXP x);
void cur_unmark(SEXP x);

/* In formulas.c. */
SEXP cur_may_take_both(SEXP frame, SEXP caller);

/* In usual.c. */
SEXP cur_native_row(SEXP name);
bool cur_has_matrix_method(SEXP dense);
bool cur_is_kind(SEXP native_row, const char *kind);
SEXP cur_usual_arguments(SEXP name, SEXP native_row, SEXP values, SEXP codes, SEXP caller);
SEXP cur_usual_version(SEXP call, SEXP frame);
void cur_release_items(SEXP list);

/* In src/rust/bridge/usual_call.rs, vector_summary.rs and vector_elementwise.rs. */
SEXP cur_usual_call(SEXP name, SEXP arguments, SEXP native_row);
SEXP cur_usual_reductions(SEXP calls);
SEXP cur_vector_warner(SEXP x, SEXP allow);

/* In vector.c. */
SEXP cur_vector_inside(SEXP x);
SEXP cur_vector_holding(SEXP x);
bool cur_vector_is_current(SEXP inside);
bool cur_vector_is_lost(SEXP inside);
bool cur_vector_is_on_host(SEXP x);
SEXP cur_vector_with_mark(SEXP x, SEXP on);
SEXP cur_vector_on_host(SEXP x);
SEXP cur_vector_over(SEXP uploaded, SEXP plain);

/* In complex.c. */
SEXP cur_complex_new(SEXP pairs);
SEXP cur_complex_pairs(SEXP x);

/* In lost.c. */
SEXP cur_lost_state(SEXP x);
SEXP cur_lost_restore(SEXP class, SEXP state);

/* In fallback.c. */
void cur_note_fallback(double bytes);
void cur_set_running(SEXP call, SEXP reason);
