/* Device vectors as R sees them: ALTREP vectors that download when R asks for their elements.
 *
 * That may be in the middle of any C code, such as a sort that has borrowed the hashes of R's
 * symbols, and on any thread. So all the work is native, in src/rust/bridge/holder.rs, and R code
 * runs only to raise an error.
 *
 * data1 points to the holder. data2 is the R vector that has the downloaded elements, if one does. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "glue.h"
#include <R_ext/Altrep.h>

/* Whether the device has the elements that are on the host. */
enum trust {
  SAME_AS_DEVICE,
  /* The device has been reset, or was full. */
  UPLOAD_ONCE,
  /* C code has had a writable pointer. Most asks for one even to read, but nothing tells whether it
   * has written, or has kept the pointer to write later. */
  UPLOAD_ALWAYS
};

/* The start of Rust's `Holder`. */
typedef struct {
  size_t length;
  char *_Atomic elements;
  _Atomic int trust;
} holder;

SEXP cur_holder_share(holder *);
void cur_holder_download(holder *, void *room, bool is_r_thread);
int cur_holder_read_one(holder *, size_t index, void *out, bool is_r_thread);
void *cur_holder_missing_values(holder *);
bool cur_holder_is_lost(holder *);

/* Fewer elements are not put in an R vector. R need not count them towards its next collection, and
 * code that reads many short vectors from several threads is spared allocations beside them. */
enum { FEW_BYTES = 4096 };

static R_altrep_class_t logical_class, integer_class, real_class;
static pthread_t r_thread;

static R_altrep_class_t class_for(SEXPTYPE type) {
  return type == LGLSXP ? logical_class : type == INTSXP ? integer_class : real_class;
}

static size_t element_size(SEXP x) { return TYPEOF(x) == REALSXP ? sizeof(double) : sizeof(int); }
static holder *holder_of(SEXP x) { return R_ExternalPtrAddr(R_altrep_data1(x)); }
static bool on_r_thread(void) { return pthread_equal(pthread_self(), r_thread); }

/* Downloading those is no fallback, as the user did not put them on the device. */
static bool is_row_names(SEXP x) { return R_ExternalPtrTag(R_altrep_data1(x)) == R_RowNamesSymbol; }

/* It returns only if the failure was a Ctrl-C, and a handler of the user's chose to go on. */
static void raise_failure(void) { cur_call(Rf_lang1(Rf_install("catch_up"))); }

static void download_on_r_thread(SEXP x) {
  holder *its = holder_of(x);
  bool is_long = its->length * element_size(x) > FEW_BYTES;
  SEXP copy = PROTECT(is_long ? Rf_allocVector(TYPEOF(x), its->length) : R_NilValue);
  void *room = is_long ? (void *)DATAPTR_RO(copy) : NULL;
  for (cur_holder_download(its, room, true); !its->elements; cur_holder_download(its, room, true))
    raise_failure();
  if (its->elements == room) R_set_altrep_data2(x, copy);
  UNPROTECT(1);
}

/* No error can be raised on another thread. It gets NAs, and cur's next routine raises the error. */
static void *download_elsewhere(holder *its) {
  cur_holder_download(its, NULL, false);
  return its->elements ? its->elements : cur_holder_missing_values(its);
}

static _Atomic unsigned long long libraries_seen;

static int find_rcpp(struct dl_phdr_info *library, size_t size, void *loaded) {
  (void)size;
  if ((*(unsigned long long *)loaded = library->dlpi_adds) == libraries_seen) return -1;
  const char *name = strrchr(library->dlpi_name, '/');
  return name && strcmp(name, "/Rcpp.so") == 0;
}

/* Recent versions of Rcpp ask for a read-only pointer, and let their users write through it. */
static bool may_write_anyway(void) {
  static _Atomic bool has_rcpp;
  if (!has_rcpp) {
    unsigned long long loaded = 0;
    if (dl_iterate_phdr(find_rcpp, &loaded) > 0) has_rcpp = true;
    libraries_seen = loaded;
  }
  return has_rcpp;
}

/* R turns its collector off for this method alone, so callers need not have protected anything. */
static void *vector_data(SEXP x, Rboolean writable) {
  holder *its = holder_of(x);
  if (!its->elements && on_r_thread()) {
    if (its->length > FEW_ELEMENTS && !is_row_names(x))
      cur_note_fallback((double)its->length * element_size(x));
    download_on_r_thread(x);
  }
  void *elements = its->elements ? its->elements : download_elsewhere(its);
  if (its->elements && (writable || may_write_anyway())) its->trust = UPLOAD_ALWAYS;
  return elements;
}

static const void *vector_data_or_null(SEXP x) { return holder_of(x)->elements; }

static void read_element(SEXP x, R_xlen_t i, void *out, size_t size) {
  holder *its = holder_of(x);
  while (!its->elements) {
    int status = cur_holder_read_one(its, i, out, on_r_thread());
    if (status > 0) return;
    if (status == 0 || !on_r_thread()) break;
    raise_failure();
  }
  const char *elements = its->elements;
  if (!elements) {
    /* This pointer goes no further. */
    int trust = its->trust;
    elements = on_r_thread() ? DATAPTR_RO(x) : download_elsewhere(its);
    if (on_r_thread()) its->trust = trust;
  }
  memcpy(out, elements + i * size, size);
}

static int integer_element(SEXP x, R_xlen_t i) {
  int value;
  read_element(x, i, &value, sizeof value);
  return value;
}

static double real_element(SEXP x, R_xlen_t i) {
  double value;
  read_element(x, i, &value, sizeof value);
  return value;
}

static R_xlen_t vector_length(SEXP x) { return holder_of(x)->length; }

SEXP cur_vector_new(SEXPTYPE type, SEXP handle) {
  return R_new_altrep(class_for(type), handle, R_NilValue);
}

/* A copy shares the value on the device. If that may be out of date, R copies the elements. */
static SEXP vector_duplicate(SEXP x, Rboolean deep) {
  (void)deep;
  if (holder_of(x)->trust != SAME_AS_DEVICE) {
    SEXP copy = Rf_allocVector(TYPEOF(x), XLENGTH(x));
    size_t bytes = XLENGTH(x) * element_size(x);
    if (bytes > 0) memcpy((void *)DATAPTR_RO(copy), holder_of(x)->elements, bytes);
    return copy;
  }
  SEXP copy = cur_vector_new(TYPEOF(x), PROTECT(cur_holder_share(holder_of(x))));
  R_SetExternalPtrTag(R_altrep_data1(copy), R_ExternalPtrTag(R_altrep_data1(x)));
  UNPROTECT(1);
  return copy;
}

/* The device vector that `x` is or wraps, or else NULL. R wraps a shared vector to give it an
 * attribute. */
SEXP cur_vector_inside(SEXP x) {
  for (; ALTREP(x); x = R_altrep_data1(x)) {
    if (R_altrep_inherits(x, class_for(TYPEOF(x)))) return x;
    if (!cur_is_base_altrep(x, "wrap_")) break;
  }
  return R_NilValue;
}

/* The same, or for a complex device vector the one that has its doubles. */
SEXP cur_vector_holding(SEXP x) {
  return TYPEOF(x) == CPLXSXP ? cur_complex_pairs(x) : cur_vector_inside(x);
}

bool cur_vector_is_lost(SEXP inside) { return cur_holder_is_lost(holder_of(inside)); }

bool cur_vector_is_current(SEXP inside) { return holder_of(inside)->trust == SAME_AS_DEVICE; }

bool cur_vector_is_on_host(SEXP x) { return holder_of(cur_vector_holding(x))->elements != NULL; }

/* A copy of a device vector, with the mark `on` or off. */
SEXP cur_vector_with_mark(SEXP x, SEXP on) {
  SEXP held = cur_vector_holding(x);
  SEXP copy = TYPEOF(x) == CPLXSXP          ? cur_complex_new(held)
              : cur_vector_is_current(held) ? vector_duplicate(held, FALSE)
                                            : cur_call(Rf_lang2(Rf_install("as_elements"), x));
  SHALLOW_DUPLICATE_ATTRIB(PROTECT(copy), x);
  if (Rf_asLogical(on)) cur_mark(copy);
  else cur_unmark(copy);
  UNPROTECT(1);
  return copy;
}

/* The list `columns` with row names that stay on the device until they are read. They are the `rows`,
 * which are not 1, 2, 3 and so on. R would download them to find that out, unless there is just one.
 * So it is given the `first`, which then becomes all. NULL if R has not kept that very vector. */
SEXP cur_with_row_names(SEXP columns, SEXP rows, SEXP first) {
  SEXP frame = PROTECT(Rf_shallow_duplicate(columns));
  SEXP names = PROTECT(vector_duplicate(cur_vector_inside(first), FALSE));
  Rf_setAttrib(frame, R_RowNamesSymbol, names);
  R_set_altrep_data1(names, cur_holder_share(holder_of(cur_vector_inside(rows))));
  R_SetExternalPtrTag(R_altrep_data1(names), R_RowNamesSymbol);
  bool is_kept = Rf_getAttrib(frame, R_RowNamesSymbol) == names;
  UNPROTECT(2);
  return is_kept ? frame : R_NilValue;
}

/* A plain copy of a device vector. It is no fallback. */
SEXP cur_vector_on_host(SEXP x) {
  SEXP copy = PROTECT(cur_call(Rf_lang2(Rf_install("download_elements"), x)));
  SHALLOW_DUPLICATE_ATTRIB(copy, x);
  UNPROTECT(1);
  return copy;
}

/* A device vector with the value that was `uploaded` from `plain`, whose memory and attributes it
 * has too. So R reads it at no cost, and C code that writes to it changes what it always did. R's
 * own assignments must copy it first. NULL if `plain` has no memory of its own. */
SEXP cur_vector_over(SEXP uploaded, SEXP plain) {
  SEXP memory = plain;
  while (ALTREP(memory) && cur_is_base_altrep(memory, "wrap_")) memory = R_altrep_data1(memory);
  if (cur_vector_inside(memory) != R_NilValue) {
    MARK_NOT_MUTABLE(memory);
    if (R_altrep_data2(memory) != R_NilValue) memory = R_altrep_data2(memory);
  } else if (ALTREP(memory)) {
    return R_NilValue;
  }
  uploaded = cur_vector_inside(uploaded);
  if (!cur_vector_is_current(uploaded)) return R_NilValue;
  SEXP both = PROTECT(vector_duplicate(uploaded, FALSE));
  R_set_altrep_data2(both, memory);
  holder_of(both)->elements = (char *)DATAPTR_RO(memory);
  SHALLOW_DUPLICATE_ATTRIB(both, plain);
  MARK_NOT_MUTABLE(plain);
  MARK_NOT_MUTABLE(both);
  UNPROTECT(1);
  return both;
}

SEXP cur_is_cuda(SEXP x) { return Rf_ScalarLogical(cur_vector_holding(x) != R_NilValue); }

SEXP cur_is_resident(SEXP x) { return Rf_ScalarLogical(cur_vector_inside(x) != R_NilValue); }

/* Has a device vector keep its elements on the host. The caller has reported the fallback. */
SEXP cur_vector_fetch(SEXP x) {
  x = cur_vector_inside(x);
  if (x != R_NilValue && !holder_of(x)->elements) download_on_r_thread(x);
  return R_NilValue;
}

/* NULL has a vector saved as an ordinary one, which any R can read. */
static SEXP vector_state(SEXP x) {
  return cur_vector_is_lost(x) ? cur_lost_state(x) : NULL;
}

void cur_register_vectors(DllInfo *dll) {
  r_thread = pthread_self();
  logical_class = R_make_altlogical_class("cuda_logical", "cur", dll);
  integer_class = R_make_altinteger_class("cuda_integer", "cur", dll);
  real_class = R_make_altreal_class("cuda_real", "cur", dll);
  R_altrep_class_t classes[] = {logical_class, integer_class, real_class};
  for (int k = 0; k < 3; k++) {
    R_set_altrep_Length_method(classes[k], vector_length);
    R_set_altrep_Duplicate_method(classes[k], vector_duplicate);
    R_set_altrep_Serialized_state_method(classes[k], vector_state);
    R_set_altrep_Unserialize_method(classes[k], cur_lost_restore);
    R_set_altvec_Dataptr_method(classes[k], vector_data);
    R_set_altvec_Dataptr_or_null_method(classes[k], vector_data_or_null);
  }
  R_set_altlogical_Elt_method(logical_class, integer_element);
  R_set_altinteger_Elt_method(integer_class, integer_element);
  R_set_altreal_Elt_method(real_class, real_element);
}
