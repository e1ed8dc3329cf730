//! The parts of R's C API that cur calls directly: where extendr has no wrapper, where its wrapper
//! would expand an ALTREP vector, and on paths where its protection table costs too much.

use extendr_api::{DllInfo, SEXP};
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicI32;

pub const NILSXP: c_int = 0;
pub const CHARSXP_UTF8: c_int = 1;
pub const LGLSXP: c_int = 10;
pub const INTSXP: c_int = 13;
pub const REALSXP: c_int = 14;
pub const STRSXP: c_int = 16;
pub const VECSXP: c_int = 19;
pub const EXTPTRSXP: c_int = 22;
pub const RAWSXP: c_int = 24;

#[repr(C)]
pub struct CallMethod {
    pub name: *const c_char,
    pub function: *const c_void,
    pub arguments: c_int,
}

// extendr declares SEXP as a pointer to an opaque struct, which the lint mistakes for a risk.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub safe static R_NilValue: usize;
    pub safe static R_NaString: usize;
    pub safe static R_interrupts_pending: AtomicI32;
    pub safe static R_interrupts_suspended: AtomicI32;

    pub fn TYPEOF(x: SEXP) -> c_int;
    pub fn Rf_type2char(kind: c_int) -> *const c_char;
    pub fn Rf_xlength(x: SEXP) -> isize;
    pub fn Rf_inherits(x: SEXP, class: *const c_char) -> c_int;
    pub fn Rf_isObject(x: SEXP) -> c_int;
    pub fn Rf_install(name: *const c_char) -> SEXP;
    pub fn Rf_getAttrib(x: SEXP, name: SEXP) -> SEXP;
    pub fn Rf_classgets(x: SEXP, class: SEXP) -> SEXP;
    pub fn SHALLOW_DUPLICATE_ATTRIB(to: SEXP, from: SEXP);
    pub fn Rf_GetOption1(name: SEXP) -> SEXP;

    pub fn Rf_allocVector(kind: c_int, len: isize) -> SEXP;
    pub fn Rf_ScalarInteger(value: c_int) -> SEXP;
    pub fn Rf_ScalarLogical(value: c_int) -> SEXP;
    pub fn Rf_ScalarReal(value: f64) -> SEXP;
    pub fn Rf_ScalarString(string: SEXP) -> SEXP;
    pub fn Rf_mkCharLenCE(text: *const c_char, len: c_int, encoding: c_int) -> SEXP;
    pub fn Rf_lang1(head: SEXP) -> SEXP;
    pub fn Rf_protect(x: SEXP) -> SEXP;
    pub fn Rf_unprotect(count: c_int);
    pub fn R_PreserveObject(x: SEXP);

    pub fn VECTOR_ELT(list: SEXP, index: isize) -> SEXP;
    pub fn SET_VECTOR_ELT(list: SEXP, index: isize, value: SEXP) -> SEXP;
    pub fn STRING_ELT(strings: SEXP, index: isize) -> SEXP;
    pub fn SET_STRING_ELT(strings: SEXP, index: isize, value: SEXP);
    pub fn R_CHAR(string: SEXP) -> *const c_char;
    pub fn INTEGER_ELT(x: SEXP, index: isize) -> c_int;
    pub fn REAL_ELT(x: SEXP, index: isize) -> f64;
    pub fn DATAPTR_RO(x: SEXP) -> *const c_void;
    pub fn DATAPTR_OR_NULL(x: SEXP) -> *const c_void;
    pub fn ALTREP(x: SEXP) -> c_int;
    pub fn ALTREP_CLASS(x: SEXP) -> SEXP;

    pub fn R_MakeExternalPtr(address: *mut c_void, tag: SEXP, protected: SEXP) -> SEXP;
    pub fn R_ExternalPtrAddr(pointer: SEXP) -> *mut c_void;
    pub fn R_ExternalPtrTag(pointer: SEXP) -> SEXP;
    pub fn R_ExternalPtrProtected(pointer: SEXP) -> SEXP;
    pub fn R_SetExternalPtrProtected(pointer: SEXP, protected: SEXP);
    pub fn R_ClearExternalPtr(pointer: SEXP);
    pub fn R_RegisterCFinalizerEx(pointer: SEXP, finalizer: extern "C" fn(SEXP), at_exit: c_int);

    pub fn R_tryCatchError(
        body: extern "C" fn(*mut c_void) -> SEXP,
        data: *mut c_void,
        handler: extern "C" fn(SEXP, *mut c_void) -> SEXP,
        handler_data: *mut c_void,
    ) -> SEXP;

    pub fn R_registerRoutines(
        dll: *mut DllInfo,
        c: *const c_void,
        call: *const CallMethod,
        fortran: *const c_void,
        external: *const c_void,
    ) -> c_int;
    pub fn R_useDynamicSymbols(dll: *mut DllInfo, allowed: c_int) -> c_int;

    // In src/entrypoint.c.
    pub fn cur_unshared_address(target: SEXP, env: SEXP) -> SEXP;
    pub fn cur_check_interrupt() -> SEXP;

    // In src/anchor.c.
    pub fn cur_anchor_new(env: SEXP) -> SEXP;
    pub fn cur_anchor_env(anchor: SEXP) -> SEXP;
}
