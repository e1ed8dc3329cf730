//! Assignment in place.
//!
//! Nothing tells whether R still needs a vector's old value: even a temporary holds it until the next
//! collection. So the new version always takes the buffer, and the old one keeps only what was
//! overwritten. If it is ever used again, it is restored into a copy.

use super::change::write;
use super::evaluate::{copy_of, forbid_in_capture, store, temporary};
use super::journal::{Journal, LEAST_CHANGE_BYTES};
use super::node::{Change, Vector, Work, stored_run};
use super::toolchain;
use crate::error::{Kind, Result};
use crate::ops::exchange::Part;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// So many may always be undone, however short the vector.
const FEW_CHANGES: usize = 64;
/// Pending work takes this many assignments, as at the ends of a grid, before it is stored.
const MOST_PENDING_PATCHES: usize = 2;

/// Whether to assign to `count` of its elements in place, or else to leave that pending.
fn is_worthwhile(base: &Rc<Vector>, count: usize) -> bool {
    let below = |vector: &Rc<Vector>| match &*vector.work() {
        Work::Patch { base, .. } => Some(base.clone()),
        _ => None,
    };
    let is_fit = match *base.work() {
        Work::Stored(_) => !base.is_shared.get(),
        Work::Earlier(_) => false,
        Work::Constant(_) => true,
        _ => {
            let mut layers = std::iter::successors(Some(base.clone()), below);
            base.was_computed.get() || layers.nth(MOST_PENDING_PATCHES).is_some()
        }
    };
    is_fit && 2 * count <= base.len && forbid_in_capture(&base.device).is_ok()
}

/// `base` with the `values` in `part`, or `None` if that is better done another way.
pub(super) fn assign(
    base: &Rc<Vector>,
    part: Part,
    values: &Rc<Vector>,
) -> Result<Option<Rc<Vector>>> {
    assert!(values.ty == base.ty && values.len == part.len());
    if !is_worthwhile(base, values.len) {
        return Ok(None);
    }
    // Views of the old version will need kernels.
    toolchain::prepare(&base.device)?;
    match assign_in_place(base, part, values) {
        Err(error) if error.kind == Kind::Memory => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn assign_in_place(base: &Rc<Vector>, part: Part, values: &Rc<Vector>) -> Result<Rc<Vector>> {
    let (device, ty) = (&base.device, base.ty);
    let (base, journal) = writable(base)?;
    let whole = base.buffer().expect("it is stored");
    let is_at_hand = matches!(*values.work(), Work::Constant(_))
        || stored_run(values).is_some_and(|(buffer, _)| !Rc::ptr_eq(&buffer, &whole));
    let own = (!is_at_hand).then(|| temporary(values)).transpose()?;
    let (old, saved) = match (journal.blank_at(&part), &own) {
        (Some(value), _) => (Vector::constant(device, ty, values.len, value), None),
        (None, Some(own)) if Rc::strong_count(own) == 1 => {
            (Vector::stored(own.clone()), Some(own.clone()))
        }
        _ => {
            let saved = Buffer::pooled(device, ty, values.len)?;
            (Vector::stored(saved.clone()), Some(saved))
        }
    };
    let values = own.map_or(values.clone(), Vector::stored);
    write(&whole, &part, &values, saved)?;

    let later = Vector::stored(whole);
    journal.note_written(&part);
    later.journal.set(Some(journal.clone()));
    let change = Change {
        later: Some(later.clone()),
        part,
        old,
        journal,
    };
    change.journal.bytes.update(|bytes| bytes + change.bytes());
    base.supersede(change);
    Ok(later)
}

/// The vector, or else an equal one, with a buffer that nothing else refers to.
fn writable(base: &Rc<Vector>) -> Result<(Rc<Vector>, Rc<Journal>)> {
    let work = base.work().clone();
    if let Work::Constant(value) = work {
        let own = Vector::constant(&base.device, base.ty, base.len, value);
        let journal = Journal::default();
        journal.blank.replace(Some((value, Vec::new())));
        return store(&own).map(|_| (own, Rc::new(journal)));
    }
    drop(work);
    let (buffer, journal) = (store(base)?, base.journal.take().unwrap_or_default());
    base.journal.set(Some(journal.clone()));
    // Earlier versions that are kept may take as much as a copy would.
    let most = base.bytes().max(FEW_CHANGES * LEAST_CHANGE_BYTES);
    if Rc::strong_count(&buffer) == 2 && buffer.owns_memory() && journal.bytes.get() <= most {
        return Ok((base.clone(), journal));
    }
    let copy = Vector::stored(copy_of(View::whole(&buffer)?)?);
    let blank = journal.blank.clone();
    Ok((
        copy,
        Rc::new(Journal {
            blank,
            ..Journal::default()
        }),
    ))
}
