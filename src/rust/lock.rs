//! The one lock over cur's state.
//!
//! Nearly all calls come from R's thread, so the runtime is written for one thread at a time, with
//! `Rc` and `Cell`. But C code may read a device vector from a thread of its own. So every way in,
//! be it a routine, a finalizer or a read, takes this lock first.

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::cell::LazyCell;
use std::ops::Deref;

/// Reentrant, since R may run a finalizer in the middle of a routine.
static LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

pub fn hold() -> ReentrantMutexGuard<'static, ()> {
    LOCK.lock()
}

pub fn is_held() -> bool {
    LOCK.is_owned_by_current_thread()
}

/// A static that only the holder of the lock may use, and so never a worker of cur's own. It is
/// made at first use, and is never dropped: at exit, R and the driver may already be gone.
pub struct Locked<T>(LazyCell<T>);

// SAFETY: only one thread at a time holds the lock.
unsafe impl<T> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub const fn starting_as(make: fn() -> T) -> Self {
        Self(LazyCell::new(make))
    }
}

impl<T: Default> Locked<T> {
    pub const fn new() -> Self {
        Self::starting_as(T::default)
    }
}

impl<T> Deref for Locked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        debug_assert!(LOCK.is_owned_by_current_thread());
        &self.0
    }
}
