//! The way from a routine back to R.
//!
//! extendr would raise a failure or a panic as an R error, with its text as the format string. So
//! nothing here raises: a failure, or a value with notices, returns as a call object, which no
//! routine returns otherwise, and R's `native()` acts on it.

use super::r;
use crate::backend::process;
use crate::error::{Error, Result};
use crate::notice;
use extendr_api::{GetSexp, List, Robj, SEXP, list};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static IN_ROUTINE: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Keeps a routine's panic off the console, and its place for the error message.
pub fn quieten_panics() {
    let default = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if IN_ROUTINE.get() {
            LAST_PANIC.set(info.to_string())
        } else {
            default(info)
        }
    }));
}

/// The body of an `#[extendr]` function.
pub fn respond<T: Into<Robj>>(routine: impl FnOnce() -> Result<T>) -> Robj {
    guarded(|| routine().map(|value| Some(value.into()))).expect("a value or a report")
}

/// The body of a routine that extendr does not bind. `None` gives NULL, at no cost.
pub fn respond_raw<T: Into<Robj>>(routine: impl FnOnce() -> Result<Option<T>>) -> SEXP {
    let answer = guarded(|| routine().map(|value| value.map(T::into)));
    // SAFETY: the object goes to R before anything else is allocated.
    unsafe { answer.map_or(r::R_NilValue, |answer| answer.get()) }
}

fn guarded(routine: impl FnOnce() -> Result<Option<Robj>>) -> Option<Robj> {
    // R would otherwise act on Ctrl-C inside any allocation, and jump over Rust's destructors.
    let suspended = r::R_interrupts_suspended.swap(1, Relaxed);
    let (was_interruptible, was_in_routine) = (
        process::set_interruptible(suspended == 0),
        IN_ROUTINE.replace(true),
    );
    let outcome = panic::catch_unwind(AssertUnwindSafe(routine));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::internal(LAST_PANIC.take())));
    let answer = match (outcome, notice::take()) {
        (Ok(value), None) => value,
        (outcome, notices) => Some(report(outcome, notices.unwrap_or_default())),
    };
    IN_ROUTINE.set(was_in_routine);
    process::set_interruptible(was_interruptible);
    r::R_interrupts_suspended.store(suspended, Relaxed);
    answer
}

#[cold]
fn report(outcome: Result<Option<Robj>>, notices: notice::Notices) -> Robj {
    let report = match outcome {
        Ok(value) => {
            list!(
                value = value.unwrap_or_default(),
                messages = notices.messages,
                warnings = notices.warnings
            )
        }
        Err(Error {
            kind,
            message,
            fields,
        }) => {
            let fields = List::from_pairs(
                fields
                    .into_iter()
                    .map(|(name, value)| (name, Robj::from(value)))
                    .collect::<Vec<_>>(),
            );
            list!(
                kind = kind.name(),
                message = message.replace('\0', ""),
                fields = fields,
                messages = notices.messages
            )
        }
    };
    // SAFETY: `report` is protected until the call that holds it exists.
    unsafe { Robj::from_sexp(r::Rf_lang1(report.get())) }
}
