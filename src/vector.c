/* Device vectors as R sees them: ALTREP vectors that download when R asks for their elements.
 *
 * data1 is the handle of an immutable value on the device, which copies of the vector share.
 * data2 is NULL until the elements are downloaded, and then a list of that host copy and its `trust`.
 * This is C because a download runs R code, whose errors must not jump over Rust's frames. */
#include <Rinternals.h>
#include <Rversion.h>
#include <R_ext/Altrep.h>

#if R_VERSION < R_Version(4, 6, 0)
#define R_getAttribCount(x) Rf_length(ATTRIB(x))
#endif

/* In src/rust/bridge/device_vector.rs. */
R_xlen_t cur_vector_length(SEXP handle);

/* Most C code asks for a writable pointer even to read, and nothing tells whether it has written. */
enum trust {
  SAME_AS_DEVICE,
  /* The vector was shared, so by R's rules nothing may write to it. In case something did, the host
   * copy is uploaded before the next use on the device. */
  UPLOAD_ONCE,
  /* Its owner may keep the pointer and write at any time, so it is uploaded before every use. */
  UPLOAD_ALWAYS
};

/* Reading this many elements one by one is no fallback. They come a window at a time. */
enum { FEW_ELEMENTS = 10000, WINDOW = 512 };
/* The parts of the list that a handle keeps for that. */
enum { WINDOW_VALUES, WINDOW_COUNTS };
enum { WINDOW_START, WINDOW_READS };

static R_altrep_class_t logical_class, integer_class, real_class;
/* The classes in which R wraps a vector when it sets an attribute on a shared one. */
static SEXP wrapper_classes[3];
static R_xlen_t wanted_window = -1;

static R_altrep_class_t class_for(SEXPTYPE type) {
  return type == LGLSXP ? logical_class : type == INTSXP ? integer_class : real_class;
}

static size_t element_size(SEXP x) { return TYPEOF(x) == REALSXP ? sizeof(double) : sizeof(int); }

static SEXP host_copy(SEXP x) {
  SEXP state = R_altrep_data2(x);
  return state == R_NilValue ? R_NilValue : VECTOR_ELT(state, 0);
}

static int *trust(SEXP x) { return INTEGER(VECTOR_ELT(R_altrep_data2(x), 1)); }

static SEXP call_cur(SEXP call) {
  PROTECT(call);
  SEXP value = Rf_eval(call, R_FindNamespace(PROTECT(Rf_mkString("cur"))));
  UNPROTECT(2);
  return value;
}

/* A list of the elements from `start` on, and of `counts`. */
static SEXP download(SEXP x, R_xlen_t start, R_xlen_t count, SEXP counts) {
  SEXP state = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(state, 1, counts);
  SEXP range = PROTECT(Rf_allocVector(REALSXP, 2));
  REAL(range)[0] = start;
  REAL(range)[1] = count;
  SET_VECTOR_ELT(state, 0, call_cur(Rf_lang3(Rf_install("read_for_r"), R_altrep_data1(x), range)));
  UNPROTECT(2);
  return state;
}

static void download_window(SEXP x, R_xlen_t start) {
  SEXP handle = R_altrep_data1(x), old = R_ExternalPtrProtected(handle);
  SEXP counts = PROTECT(Rf_allocVector(REALSXP, 2));
  REAL(counts)[WINDOW_START] = start;
  REAL(counts)[WINDOW_READS] = old == R_NilValue ? 0 : REAL(VECTOR_ELT(old, WINDOW_COUNTS))[WINDOW_READS];
  R_xlen_t left = XLENGTH(x) - start;
  R_SetExternalPtrProtected(handle, download(x, start, left < WINDOW ? left : WINDOW, counts));
  UNPROTECT(1);
}

/* R turns its collector off for this method alone, so every download is made from here. */
static void *vector_data(SEXP x, Rboolean writable) {
  R_xlen_t window = wanted_window;
  wanted_window = -1;
  if (host_copy(x) == R_NilValue) {
    if (window >= 0) {
      download_window(x, window);
    } else {
      R_set_altrep_data2(x, download(x, 0, XLENGTH(x), PROTECT(Rf_ScalarInteger(SAME_AS_DEVICE))));
      UNPROTECT(1);
    }
    call_cur(Rf_lang1(Rf_install("resume_disturbed_call")));
    if (window >= 0) return NULL;
  }
  if (writable && *trust(x) != UPLOAD_ALWAYS) *trust(x) = MAYBE_SHARED(x) ? UPLOAD_ONCE : UPLOAD_ALWAYS;
  return (void *)DATAPTR_RO(host_copy(x));
}

static const void *vector_data_or_null(SEXP x) {
  return host_copy(x) == R_NilValue ? NULL : DATAPTR_RO(host_copy(x));
}

static const void *element(SEXP x, R_xlen_t i) {
  while (host_copy(x) == R_NilValue && XLENGTH(x) > FEW_ELEMENTS) {
    SEXP window = R_ExternalPtrProtected(R_altrep_data1(x));
    if (window != R_NilValue) {
      double *counts = REAL(VECTOR_ELT(window, WINDOW_COUNTS));
      if (counts[WINDOW_READS] >= FEW_ELEMENTS) break;
      if (counts[WINDOW_START] == i - i % WINDOW) {
        counts[WINDOW_READS]++;
        return (const char *)DATAPTR_RO(VECTOR_ELT(window, WINDOW_VALUES)) + i % WINDOW * element_size(x);
      }
    }
    wanted_window = i - i % WINDOW;
    (void)DATAPTR_RO(x);
  }
  return (const char *)DATAPTR_RO(host_copy(x) == R_NilValue ? x : host_copy(x)) + i * element_size(x);
}

static int integer_element(SEXP x, R_xlen_t i) { return *(const int *)element(x, i); }
static double real_element(SEXP x, R_xlen_t i) { return *(const double *)element(x, i); }
static R_xlen_t vector_length(SEXP x) { return cur_vector_length(R_altrep_data1(x)); }

SEXP cur_vector_new(SEXPTYPE type, SEXP handle) { return R_new_altrep(class_for(type), handle, R_NilValue); }

/* The host copy, if the device's may be out of date. Otherwise NULL. */
SEXP cur_vector_changes(SEXP x) {
  return host_copy(x) != R_NilValue && *trust(x) != SAME_AS_DEVICE ? host_copy(x) : R_NilValue;
}

/* Takes the handle of those changes, now that they have been uploaded. */
void cur_vector_refresh(SEXP x, SEXP handle) {
  R_set_altrep_data1(x, handle);
  if (*trust(x) == UPLOAD_ONCE) *trust(x) = SAME_AS_DEVICE;
}

static SEXP vector_duplicate(SEXP x, Rboolean deep) {
  (void)deep;
  SEXP changes = cur_vector_changes(x);
  return changes != R_NilValue ? Rf_duplicate(changes) : cur_vector_new(TYPEOF(x), R_altrep_data1(x));
}

/* The device vector that `x` is or wraps, or else NULL. */
SEXP cur_vector_inside(SEXP x) {
  while (ALTREP(x)) {
    if (R_altrep_inherits(x, class_for(TYPEOF(x)))) return x;
    SEXP its = ALTREP_CLASS(x);
    if (its != wrapper_classes[0] && its != wrapper_classes[1] && its != wrapper_classes[2]) break;
    x = R_altrep_data1(x);
  }
  return R_NilValue;
}

/* Whether any item of a list has a class or is a device vector. */
SEXP cur_any_special(SEXP items) {
  for (R_xlen_t k = 0; k < XLENGTH(items); k++) {
    SEXP item = VECTOR_ELT(items, k);
    if (Rf_isObject(item) || cur_vector_inside(item) != R_NilValue) return Rf_ScalarLogical(TRUE);
  }
  return Rf_ScalarLogical(FALSE);
}

int cur_attribute_count(SEXP x) { return R_getAttribCount(x); }

/* R's API does not name those classes, so they are learnt from a list of three examples. */
SEXP cur_vector_learn_wrappers(SEXP examples) {
  for (int k = 0; k < 3; k++) {
    SEXP example = VECTOR_ELT(examples, k);
    wrapper_classes[k] = ALTREP(example) ? ALTREP_CLASS(example) : NULL;
  }
  return R_NilValue;
}

/* A bare copy of the elements if they are on the host already, or with `fetch` once they are. */
SEXP cur_vector_host_values(SEXP x, SEXP fetch) {
  SEXP vector = cur_vector_inside(x);
  if (vector == R_NilValue) return R_NilValue;
  if (Rf_asLogical(fetch)) (void)DATAPTR_RO(vector);
  return Rf_duplicate(host_copy(vector));
}

/* With no method to serialize it, a vector is saved as an ordinary one, which any R can read. */
void cur_register_vectors(DllInfo *dll) {
  logical_class = R_make_altlogical_class("cuda_logical", "cur", dll);
  integer_class = R_make_altinteger_class("cuda_integer", "cur", dll);
  real_class = R_make_altreal_class("cuda_real", "cur", dll);
  R_altrep_class_t classes[] = {logical_class, integer_class, real_class};
  for (int k = 0; k < 3; k++) {
    R_set_altrep_Length_method(classes[k], vector_length);
    R_set_altrep_Duplicate_method(classes[k], vector_duplicate);
    R_set_altvec_Dataptr_method(classes[k], vector_data);
    R_set_altvec_Dataptr_or_null_method(classes[k], vector_data_or_null);
  }
  R_set_altlogical_Elt_method(logical_class, integer_element);
  R_set_altinteger_Elt_method(integer_class, integer_element);
  R_set_altreal_Elt_method(real_class, real_element);
}
