//! What `src/fallback.c` and R need in order to report a fallback.

use super::respond::{defer_fallback, respond};
use super::settings;
use crate::lock;
use extendr_api::{Robj, SEXP, extendr, extendr_module};

/// `enum policy` in `src/fallback.c`. A bad setting counts as "error", and R then refuses it.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_fallback_policy() -> i32 {
    match settings::fallback_policy() {
        Ok("allow") => 0,
        Ok("message") => 1,
        _ => 2,
    }
}

/// Leaves a fallback for the next routine to report.
///
/// # Safety
/// It is a protected R object, and this is R's thread.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_fallback_defer(fallback: SEXP) {
    let _lock = lock::hold();
    defer_fallback(unsafe { Robj::from_sexp(fallback) });
}

#[extendr]
fn fallback_policy() -> Robj {
    respond(settings::fallback_policy)
}

/// Does nothing, but like any routine it returns what a read of a device vector has left to report.
#[extendr]
fn catch_up() -> Robj {
    respond(|| Ok(()))
}

extendr_module! {
    mod fallback;
    fn fallback_policy;
    fn catch_up;
}
