//! R's C API: extendr's declarations, and the few that it lacks. cur calls these where extendr's
//! wrappers would expand an ALTREP vector, or raise an R error.

pub use extendr_ffi::*;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicI32;

// extendr declares SEXP as a pointer to an opaque struct, which the lint mistakes for a risk.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub safe static R_interrupts_pending: AtomicI32;
    pub safe static R_interrupts_suspended: AtomicI32;

    pub fn Rf_type2char(kind: SEXPTYPE) -> *const c_char;
    pub fn Rf_inherits(x: SEXP, class: *const c_char) -> c_int;
    pub fn Rf_GetOption1(name: SEXP) -> SEXP;
    pub fn SHALLOW_DUPLICATE_ATTRIB(to: SEXP, from: SEXP);
    pub fn Rf_ScalarReal(value: f64) -> SEXP;
    pub fn Rf_ScalarLogical(value: c_int) -> SEXP;
    pub fn Rf_copyMostAttrib(from: SEXP, to: SEXP);
    pub fn R_tryCatchError(
        body: unsafe extern "C" fn(*mut c_void) -> SEXP,
        data: *mut c_void,
        handler: extern "C" fn(SEXP, *mut c_void) -> SEXP,
        handler_data: *mut c_void,
    ) -> SEXP;

    // In src/entrypoint.c.
    pub fn cur_unshared_address(target: SEXP, env: SEXP) -> SEXP;
    pub fn cur_likeliest_first(weights: SEXP) -> SEXP;
    pub fn cur_check_interrupt() -> SEXP;
    pub fn cur_is_sequence(x: SEXP) -> bool;
    pub fn cur_is_s4(x: SEXP) -> bool;
    pub fn cur_attribute_count(x: SEXP) -> c_int;

    // In src/vector.c.
    pub fn cur_vector_new(kind: SEXPTYPE, handle: SEXP) -> SEXP;
    pub fn cur_vector_inside(x: SEXP) -> SEXP;
    pub fn cur_with_row_names(columns: SEXP, rows: SEXP, first: SEXP) -> SEXP;
    pub fn cur_vector_with_mark(x: SEXP, on: SEXP) -> SEXP;
    pub fn cur_is_cuda(x: SEXP) -> SEXP;
    pub fn cur_is_resident(x: SEXP) -> SEXP;
    pub fn cur_vector_fetch(x: SEXP) -> SEXP;

    // In src/complex.c.
    pub fn cur_complex_new(pairs: SEXP) -> SEXP;
    pub fn cur_complex_over(pairs: SEXP) -> SEXP;
    pub fn cur_complex_pairs(x: SEXP) -> SEXP;

    // In src/fallback.c.
    pub fn cur_fallback_setup(reader: SEXP) -> SEXP;
    pub fn cur_fallback_stack() -> SEXP;

    // In src/call.c.
    pub fn cur_has_device_data(x: SEXP) -> SEXP;
    pub fn cur_dots_values(frame: SEXP, absent: SEXP) -> SEXP;
    pub fn cur_set_attached(place: SEXP) -> SEXP;
    pub fn cur_may_hold_ours(x: SEXP) -> SEXP;
    pub fn cur_warning_handling(calls: SEXP) -> SEXP;
    pub fn cur_apply_operator(name: SEXP, operands: SEXP, code: SEXP, scope: SEXP) -> SEXP;
    pub fn Rf_mkString(text: *const std::ffi::c_char) -> SEXP;
    pub fn cur_set_items(list: SEXP, items: SEXP) -> SEXP;

    // In src/variables.c and src/formulas.c.
    pub fn cur_known_value(name: SEXP, env: SEXP) -> SEXP;
    pub fn cur_may_take_both(frame: SEXP, caller: SEXP) -> SEXP;

    // In src/usual.c.
    pub fn cur_dense_result(empty: SEXP, values: SEXP, rows: c_int, columns: c_int) -> SEXP;
    pub fn cur_usual_method(name: SEXP, frame: SEXP) -> SEXP;

    // In src/walk-*.c.
    pub fn cur_walk_setup(routines: SEXP, rows: SEXP, passages: SEXP) -> SEXP;
    pub fn cur_walk_begin(threshold: SEXP, is_automatic: SEXP, is_explained: SEXP) -> SEXP;
    pub fn cur_walk_end(outer: SEXP) -> SEXP;
    pub fn cur_walk_has_mark() -> SEXP;
    pub fn cur_plain_method() -> SEXP;
    pub fn cur_items_left() -> SEXP;
    pub fn cur_without_marks(x: SEXP, least: SEXP) -> SEXP;
    pub fn cur_explain_swap(earlier: SEXP) -> SEXP;
    pub fn cur_explain_reason(reason: SEXP) -> SEXP;

    // In src/anchor.c.
    pub fn cur_quick_inputs(frame: SEXP, recipe: SEXP) -> SEXP;
    pub fn cur_anchor_new(env: SEXP) -> SEXP;
    pub fn cur_anchor_env(anchor: SEXP) -> SEXP;
}
