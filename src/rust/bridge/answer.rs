//! The way from a routine back to R. Nothing here raises: a failure, or a value with notices,
//! returns as a call object, which no routine returns otherwise, and `native()` acts on it.

use super::r;
use super::value::Value;
use crate::backend::process;
use crate::error::{Error, Result};
use crate::notice;
use extendr_api::{GetSexp, List, Robj, SEXP, list};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;

/// What a routine may return.
pub trait Answer {
    fn into_value(self) -> Value;
}

macro_rules! answers {
    ($($ty:ty: $this:pat => $sexp:expr;)*) => {$(
        impl Answer for $ty {
            fn into_value(self) -> Value {
                let $this = self;
                // SAFETY: the object goes to R, or under protection, before anything else is allocated.
                #[allow(unused_unsafe)]
                Value(unsafe { $sexp })
            }
        }
    )*};
}

answers! {
    (): () => Value::null().0;
    Value: value => value.0;
    Robj: object => object.get();
    List: list => list.get();
    bool: flag => r::Rf_ScalarLogical(flag.into());
    i32: number => r::Rf_ScalarInteger(number);
    f64: number => r::Rf_ScalarReal(number);
}

impl<T: Answer> Answer for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::null(), T::into_value)
    }
}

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

pub fn respond<T: Answer>(routine: impl FnOnce() -> Result<T>) -> SEXP {
    // R would otherwise act on Ctrl-C inside any allocation, and jump over Rust's destructors.
    let suspended = r::R_interrupts_suspended.swap(1, Relaxed);
    let (was_interruptible, was_in_routine) = (
        process::set_interruptible(suspended == 0),
        IN_ROUTINE.replace(true),
    );
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| routine().map(T::into_value)));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::internal(LAST_PANIC.take())));
    let answer = match (outcome, notice::take()) {
        (Ok(value), None) => value.0,
        (outcome, notices) => report(outcome, notices.unwrap_or_default()),
    };
    IN_ROUTINE.set(was_in_routine);
    process::set_interruptible(was_interruptible);
    r::R_interrupts_suspended.store(suspended, Relaxed);
    answer
}

#[cold]
fn report(outcome: Result<Value>, notices: notice::Notices) -> SEXP {
    let report = match outcome {
        Ok(value) => {
            let value = Robj::from(value);
            list!(
                value = value,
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
    unsafe { r::Rf_lang1(report.get()) }
}
