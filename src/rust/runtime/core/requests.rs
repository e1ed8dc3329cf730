//! Whether the running call may ask R for something, such as a collection, and be made again.
//!
//! A routine may. A read of a device vector by someone else's C code may not, since R code must not
//! run there.

use crate::lock::Locked;
use std::cell::Cell;

static IS_FORBIDDEN: Locked<Cell<bool>> = Locked::new();

pub fn are_possible() -> bool {
    !IS_FORBIDDEN.get()
}

/// Gives the earlier state.
pub fn forbid(is_forbidden: bool) -> bool {
    IS_FORBIDDEN.replace(is_forbidden)
}
