//! Warnings and messages wait here until the native call has returned, since R's handlers may
//! not run above Rust frames.

use crate::lock::Locked;
use std::cell::RefCell;

#[derive(Default)]
pub struct Notices {
    pub messages: Vec<String>,
    pub warnings: Vec<String>,
}

static PENDING: Locked<RefCell<Option<Notices>>> = Locked::new();

pub fn inform(text: impl Into<String>) {
    PENDING
        .borrow_mut()
        .get_or_insert_default()
        .messages
        .push(text.into());
}

/// The warning is dropped if the call goes on to fail.
pub fn warn(text: impl Into<String>) {
    PENDING
        .borrow_mut()
        .get_or_insert_default()
        .warnings
        .push(text.into());
}

pub fn take() -> Option<Notices> {
    PENDING.take()
}
