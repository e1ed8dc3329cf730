//! The way from a routine back to R.
//!
//! extendr would raise a failure or a panic as an R error, with its text as the format string. So
//! nothing here raises: a failure, or a value with notices, returns as a call object, which no
//! routine returns otherwise, and R's `native()` acts on it.

use super::{r, settings};
use crate::backend::{background, process};
use crate::error::{Error, Kind, Result};
use crate::lock::{self, Locked};
use crate::notice;
use crate::ops::vector::{function::Function, warnings};
use crate::runtime::core::requests;
use extendr_api::{GetSexp, List, Robj, SEXP, list};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static IN_ROUTINE: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What went wrong in a read of a device vector, until R is next in a routine.
static DEFERRED_FAILURE: Locked<RefCell<Option<Error>>> = Locked::new();
/// The fallbacks that have yet to be reported, each as R's `fallback_text()` takes it.
static FALLBACKS: Locked<RefCell<Vec<Robj>>> = Locked::new();

pub fn defer_failure(error: Error) {
    DEFERRED_FAILURE.borrow_mut().get_or_insert(error);
}

pub fn has_deferred_failure() -> bool {
    DEFERRED_FAILURE.borrow().is_some()
}

pub fn defer_fallback(fallback: Robj) {
    FALLBACKS.borrow_mut().push(fallback);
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
    guarded(|| routine().map(T::into)).unwrap_or_else(|report| report)
}

/// An object that nothing protects, and that goes to R before anything else is allocated. An `Robj`
/// would add a tenth to the cost of noting a function.
#[derive(Clone, Copy)]
pub struct Fresh(pub SEXP);

impl From<Fresh> for Robj {
    fn from(fresh: Fresh) -> Self {
        // SAFETY: nothing has been allocated since it was last protected.
        unsafe { Self::from_sexp(fresh.0) }
    }
}

pub fn respond_fresh(routine: impl FnOnce() -> Result<Fresh>) -> SEXP {
    // SAFETY: the report goes to R before anything else is allocated.
    guarded(routine).map_or_else(|report| unsafe { report.get() }, |fresh| fresh.0)
}

/// The body of a routine that extendr does not bind. `None` gives NULL, at no cost.
pub fn respond_raw<T: Into<Robj>>(routine: impl FnOnce() -> Result<Option<T>>) -> SEXP {
    // SAFETY: to let go of an `Robj` allocates nothing.
    let fresh = |value: Option<T>| unsafe {
        Fresh(value.map_or(r::R_NilValue, |value| value.into().get()))
    };
    respond_fresh(|| routine().map(fresh))
}

/// Runs `work` with a panic as an error.
fn contained<T>(
    is_interruptible: bool,
    may_ask_r: bool,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let was_interruptible = process::set_interruptible(is_interruptible);
    let (was_forbidden, was_in_routine) = (requests::forbid(!may_ask_r), IN_ROUTINE.replace(true));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IN_ROUTINE.set(was_in_routine);
    requests::forbid(was_forbidden);
    process::set_interruptible(was_interruptible);
    outcome.unwrap_or_else(|_| Err(Error::internal(LAST_PANIC.take())))
}

/// The body of a call from the middle of someone else's C code, which holds the lock. It asks R for
/// nothing, and its notices wait for the next routine. Only R's thread heeds Ctrl-C.
pub fn beneath_r<T>(is_r_thread: bool, work: impl Fn() -> Result<T>) -> Result<T> {
    let is_interruptible = is_r_thread && r::R_interrupts_suspended.load(Relaxed) == 0;
    contained(is_interruptible, false, || {
        if is_r_thread {
            settings::refresh()?;
        }
        loop {
            match work() {
                // The wait stopped only to show a message.
                Err(error) if error.kind == Kind::Interrupt && !process::is_ctrl_c_pending() => {}
                outcome => return outcome,
            }
        }
    })
}

/// The value, or else the report.
fn guarded<T: Into<Robj>>(routine: impl FnOnce() -> Result<T>) -> std::result::Result<T, Robj> {
    let _lock = lock::hold();
    // R would otherwise act on Ctrl-C inside any allocation, and jump over Rust's destructors.
    let suspended = r::R_interrupts_suspended.swap(1, Relaxed);
    let outcome = match DEFERRED_FAILURE.take() {
        Some(failure) => Err(failure),
        None => contained(suspended == 0, true, routine),
    };
    if outcome.is_err() && process::is_ctrl_c_pending() {
        background::stop();
    }
    let has_fallbacks = !FALLBACKS.borrow().is_empty();
    let raised = outcome.is_ok().then(warnings::take).unwrap_or_default();
    let answer = match (outcome, notice::take()) {
        (Ok(value), None) if !has_fallbacks && raised.is_empty() => Ok(value),
        (outcome, notices) => Err(report(
            outcome.map(T::into),
            notices.unwrap_or_default(),
            &raised,
        )),
    };
    r::R_interrupts_suspended.store(suspended, Relaxed);
    answer
}

#[cold]
fn report(outcome: Result<Robj>, notices: notice::Notices, raised: &[Rc<Function>]) -> Robj {
    let fallbacks = List::from_values(FALLBACKS.take());
    let report = match outcome {
        Ok(value) => {
            let raised = raised
                .iter()
                .map(|its| (its.stem(), Robj::from(&*its.warning)));
            list!(
                raised = List::from_pairs(Vec::from_iter(raised)),
                value = value,
                messages = notices.messages,
                fallbacks = fallbacks,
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
                messages = notices.messages,
                fallbacks = fallbacks
            )
        }
    };
    // SAFETY: `report` is protected until the call that holds it exists.
    unsafe { Robj::from_sexp(r::Rf_lang1(report.get())) }
}
