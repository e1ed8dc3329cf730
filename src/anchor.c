/* An anchor is an empty raw vector with a hidden environment, for state that belongs to this R
 * session. Saving one first calls that environment's `on_save()`, and then writes a plain raw
 * vector. R offers a closure no other way to act when it is serialized. */
#include <Rinternals.h>
#include <R_ext/Altrep.h>

static R_altrep_class_t anchor_class;

static R_xlen_t anchor_length(SEXP anchor) {
  (void)anchor;
  return 0;
}

static void *anchor_data(SEXP anchor, Rboolean writable) {
  static Rbyte nothing;
  (void)anchor, (void)writable;
  return &nothing;
}

static SEXP anchor_save(SEXP anchor) {
  SEXP call = PROTECT(Rf_lang1(Rf_install("on_save")));
  Rf_eval(call, R_altrep_data1(anchor));
  UNPROTECT(1);
  return NULL; /* asks for the ordinary form */
}

void cur_register_anchor(DllInfo *dll) {
  anchor_class = R_make_altraw_class("anchor", "cur", dll);
  R_set_altrep_Length_method(anchor_class, anchor_length);
  R_set_altrep_Serialized_state_method(anchor_class, anchor_save);
  R_set_altvec_Dataptr_method(anchor_class, anchor_data);
}

SEXP cur_anchor_new(SEXP env) { return R_new_altrep(anchor_class, env, R_NilValue); }

/* NULL for an anchor that has been restored. */
SEXP cur_anchor_env(SEXP anchor) {
  return R_altrep_inherits(anchor, anchor_class) ? R_altrep_data1(anchor) : R_NilValue;
}
