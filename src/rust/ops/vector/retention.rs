//! Bounding the memory that pending work holds.
//!
//! Pending work keeps its inputs alive, however long ago R dropped them. A running total would hold
//! every term, and a few elements the whole vector that they were taken from.

use super::evaluate::{compute_into, copy_of, forbid_in_capture, store};
use super::node::Vector;
use crate::error::{Kind, Result};
use crate::lock::Locked;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::memory::{self, Origin};
use crate::runtime::work::view::View;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// Pending work may hold inputs of this many times its result's size, since a formula of a few
/// vectors needs them all anyway, or one part in `DEVICE_SHARE` of the device if that is more.
const MOST_INPUTS: usize = 3;
const DEVICE_SHARE: usize = 8;

/// Pending vectors that are smaller than their inputs.
static WATCHED: Locked<RefCell<Vec<Weak<Vector>>>> = Locked::new();

/// The memory of the stored vectors behind this one that are `counted`, each of them once.
fn input_bytes(vector: &Rc<Vector>, counted: impl Fn(&Vector) -> bool) -> usize {
    let (mut waiting, mut seen, mut bytes) = (vec![vector.clone()], FxHashSet::default(), 0);
    while let Some(vector) = waiting.pop() {
        if !seen.insert(Rc::as_ptr(&vector)) {
            continue;
        }
        if vector.buffer().is_some() && counted(&vector) {
            bytes += vector.bytes();
        }
        waiting.extend(vector.work().operands().cloned());
    }
    bytes
}

/// False if there is no room, in which case the work stays pending.
pub(super) fn store_if_room(vector: &Rc<Vector>) -> Result<bool> {
    match store(vector) {
        Err(error) if matches!(error.kind, Kind::Memory | Kind::Capture) => Ok(false),
        outcome => outcome.map(|_| true),
    }
}

/// For a device with no room until the inputs are gone. Kernels can use pinned memory, so the vector
/// is sound even if it has to stay there.
fn store_through_host(vector: &Rc<Vector>) -> Result<bool> {
    if forbid_in_capture(&vector.device).is_err() {
        return Ok(false);
    }
    let pinned = Buffer::new(&vector.device, vector.ty, vector.len, Origin::Pinned)?;
    compute_into(vector, &pinned)?;
    vector.keep(pinned.clone());
    if let Ok(copy) = copy_of(View::whole(&pinned)?) {
        vector.keep(copy);
    }
    Ok(true)
}

/// Stores a vector that more work is being added to, if it holds too much.
pub(super) fn bound(vector: &Rc<Vector>) -> Result<()> {
    let share = memory::capacity(&vector.device) / DEVICE_SHARE;
    let most = share.max(vector.bytes().saturating_mul(MOST_INPUTS));
    if vector.backlog().input_bytes > most && input_bytes(vector, |_| true) > most {
        store_if_room(vector)?;
    }
    Ok(())
}

/// Takes note of new pending work, for `release_inputs`.
pub(super) fn watch(vector: &Rc<Vector>) {
    if vector.backlog().input_bytes <= vector.bytes() {
        return;
    }
    let mut watched = WATCHED.borrow_mut();
    if watched.len() == watched.capacity() {
        watched.retain(|other| {
            other
                .upgrade()
                .is_some_and(|other| other.buffer().is_none())
        });
        let left = watched.len();
        watched.reserve(left);
    }
    watched.push(Rc::downgrade(vector));
}

/// The last resort of a device that is full even after a collection: stores those of R's vectors
/// that are smaller than the inputs which R has dropped. Says whether there was any.
pub fn release_inputs() -> Result<bool> {
    let is_candidate =
        |vector: &Rc<Vector>| vector.holders.get() > 0 && vector.device.check().is_ok();
    let mut pending: Vec<_> = WATCHED
        .borrow()
        .iter()
        .filter_map(Weak::upgrade)
        .filter(is_candidate)
        .collect();
    pending.sort_by_key(|vector| vector.bytes());
    let mut has_released = false;
    for vector in &pending {
        if input_bytes(vector, |input| input.holders.get() == 0) > vector.bytes() {
            has_released |= store_if_room(vector)? || store_through_host(vector)?;
        }
    }
    Ok(has_released)
}
