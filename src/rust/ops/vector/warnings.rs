//! R's warnings about values, such as "NaNs produced", from fused kernels.
//!
//! Each function that can warn has a flag in pinned memory, which a kernel sets if it meets such a
//! value. Nothing waits for it: every routine looks at the flags as it ends, so the warning comes no
//! later than the value.

use super::function::Function;
use crate::error::Result;
use crate::lock::Locked;
use crate::runtime::core::device::{Device, FLAG_COUNT};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

/// The function that each flag stands for.
static FLAGGED: Locked<RefCell<Vec<Rc<Function>>>> = Locked::new();
/// Those whose flags a kernel has been given.
static DEVICES: Locked<RefCell<Vec<Weak<Device>>>> = Locked::new();
static TIMES_TAKEN: Locked<Cell<u64>> = Locked::new();

/// The address of a function's flag. Its calls in all forms share one.
pub(super) fn flag(device: &Rc<Device>, function: &Rc<Function>) -> Result<u64> {
    let flags = device.flags()?;
    let mut devices = DEVICES.borrow_mut();
    devices.retain(|other| other.strong_count() > 0 && other.as_ptr() != Rc::as_ptr(device));
    devices.push(Rc::downgrade(device));
    let mut flagged = FLAGGED.borrow_mut();
    let known = flagged
        .iter()
        .position(|other| other.stem() == function.stem());
    let place = known.unwrap_or_else(|| {
        flagged.push(function.clone());
        flagged.len() - 1
    });
    assert!(place < FLAG_COUNT);
    Ok(flags + place as u64)
}

/// It changes whenever a flag is cleared, and is never 0: see `raise_flag` in `<cur/r/fused.cuh>`.
pub(super) fn round() -> u64 {
    TIMES_TAKEN.get() + 1
}

/// The functions whose flags are set. It clears those.
pub fn take() -> Vec<Rc<Function>> {
    let (flagged, mut raised) = (FLAGGED.borrow(), Vec::new());
    for device in DEVICES.borrow().iter().filter_map(Weak::upgrade) {
        device.take_flags(flagged.len(), |place| raised.push(flagged[place].clone()));
    }
    TIMES_TAKEN.update(|count| count + raised.len() as u64);
    raised
}
