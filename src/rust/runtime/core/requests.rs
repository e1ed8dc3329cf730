//! Whether the running call may ask R for something, such as a collection, and be made again.
//!
//! A routine may. A read of a device vector by someone else's C code may not, since R code must not
//! run there.

use crate::lock::Locked;
use std::cell::Cell;

static IS_FORBIDDEN: Locked<Cell<bool>> = Locked::new();

static CALLS: Locked<Cell<u64>> = Locked::new();

/// It changes from one call to the next.
pub fn routine_number() -> u64 {
    CALLS.get()
}

pub fn are_possible() -> bool {
    !IS_FORBIDDEN.get()
}

/// As a call starts or ends. Gives the earlier state.
pub fn forbid(is_forbidden: bool) -> bool {
    CALLS.update(|count| count + 1);
    IS_FORBIDDEN.replace(is_forbidden)
}
