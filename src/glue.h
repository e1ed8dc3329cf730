/* What the C files share. They hold the uses of R's API that need its macros, or that may raise an
 * R error, which must not jump over Rust's frames. */
#include <stdbool.h>

#include <Rinternals.h>
#include <Rversion.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
#endif

/* In entrypoint.c. */
SEXP cur_call(SEXP call);
bool cur_is_base_altrep(SEXP x, const char *prefix);

/* In vector.c. */
SEXP cur_vector_inside(SEXP x);

/* In lost.c. */
SEXP cur_lost_state(SEXP x);
SEXP cur_lost_restore(SEXP class, SEXP state);

/* In fallback.c. */
void cur_note_fallback(double bytes);
