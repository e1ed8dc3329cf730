//! Assignment in place.
//!
//! Nothing tells whether R still needs a vector's old value: even a temporary holds it until the next
//! collection. So the new version always takes the buffer, and the old one keeps only what was
//! overwritten. If it is ever used again, it is restored into a copy.

use super::evaluate::{copy_of, forbid_in_capture, store, stored_run, temporary};
use super::node::{Axis, Span, Vector, Work};
use super::toolchain;
use crate::error::{Kind, Result};
use crate::ops::exchange::{Part, Values, exchange};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::memory::Origin;
use crate::runtime::work::stream;
use crate::runtime::work::view::View;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A change counts for at least this, since to undo it takes a launch.
const LEAST_CHANGE_BYTES: usize = 32 << 10;
/// So many may always be undone, however short the vector.
const FEW_CHANGES: usize = 64;
/// Pending work takes this many assignments, as at the ends of a grid, before it is stored.
const MOST_PENDING_PATCHES: usize = 2;

/// What is known of the assignments into one buffer.
#[derive(Default)]
pub struct Journal {
    /// What earlier versions that still exist count for.
    bytes: Cell<usize>,
    /// If the buffer started as a constant: that, and a block round all that has been written since.
    /// Nothing outside the block needs saving.
    blank: RefCell<Option<(f64, Vec<Span>)>>,
}

impl Journal {
    /// The value of all the elements of `part`, if none has been written.
    fn blank_at(&self, part: &Part) -> Option<f64> {
        let (Some((value, written)), Part::Block(block)) = (&*self.blank.borrow(), part) else {
            return None;
        };
        let is_apart =
            |(a, b): (&Span, &Span)| a.first >= b.first + b.count || b.first >= a.first + a.count;
        let is_blank = is_alike(written, block) && written.iter().zip(block).any(is_apart);
        (written.is_empty() || is_blank).then_some(*value)
    }

    fn note_written(&self, part: &Part) {
        let join = |(a, b): (&Span, &Span)| {
            let (first, end) = (
                a.first.min(b.first),
                (a.first + a.count).max(b.first + b.count),
            );
            Span {
                first,
                count: end - first,
                ..*a
            }
        };
        self.blank.replace_with(|blank| match (blank, part) {
            (Some((value, written)), Part::Block(block)) if written.is_empty() => {
                Some((*value, block.clone()))
            }
            (Some((value, written)), Part::Block(block)) if is_alike(written, block) => {
                Some((*value, written.iter().zip(block).map(join).collect()))
            }
            _ => None,
        });
    }
}

fn is_alike(a: &[Span], b: &[Span]) -> bool {
    (a.iter().map(|span| span.extent)).eq(b.iter().map(|span| span.extent))
}

/// The way back from a `later` version: `part` had the elements of `old`.
pub struct Change {
    /// `None` only as it is dropped.
    later: Option<Rc<Vector>>,
    part: Part,
    old: Rc<Vector>,
    journal: Rc<Journal>,
}

impl Change {
    fn bytes(&self) -> usize {
        let saved = self.old.buffer().map_or(0, |saved| saved.bytes());
        saved.max(LEAST_CHANGE_BYTES)
    }

    fn later(&self) -> Rc<Vector> {
        self.later.clone().expect("it is alive")
    }
}

impl Drop for Change {
    /// In a loop, as there may be more versions than the stack has room for.
    fn drop(&mut self) {
        self.journal.bytes.update(|bytes| bytes - self.bytes());
        let mut later = self.later.take();
        while let Some(Work::Earlier(change)) =
            later.and_then(Rc::into_inner).map(Vector::into_work)
        {
            later = Rc::into_inner(change).and_then(|mut change| change.later.take());
        }
    }
}

fn change_of(vector: &Vector) -> Option<Rc<Change>> {
    match &*vector.work() {
        Work::Earlier(change) => Some(change.clone()),
        _ => None,
    }
}

/// The latest version of a view's source in which the view has the same elements.
pub(super) fn source_for(vector: &Rc<Vector>, offset: usize, axes: &[Axis]) -> Rc<Vector> {
    let spares = |change: &Rc<Change>| {
        let (written, [first, last]) = (change.part.reach(), Axis::ends(offset, axes));
        written.end as i128 <= first || last < written.start as i128
    };
    let later = |vector: &Rc<Vector>| change_of(vector).filter(spares).map(|its| its.later());
    let versions = std::iter::successors(Some(vector.clone()), later);
    versions.last().expect("there is one")
}

/// A new buffer with the elements of an earlier version. On a full device it is in pinned memory,
/// since a read must not fail for want of room.
pub(super) fn restored(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    let next = |change: &Rc<Change>| change_of(&change.later());
    let changes = Vec::from_iter(std::iter::successors(change_of(vector), next));
    let latest = store(&changes.last().expect("it is an earlier version").later())?;
    let copy = match copy_of(View::whole(&latest)?) {
        Err(error) if error.kind == Kind::Memory => {
            let pinned = Buffer::new(&vector.device, vector.ty, vector.len, Origin::Pinned)?;
            let queue = stream::current(&vector.device);
            View::whole(&pinned)?.copy_from(&View::whole(&latest)?, queue)?;
            pinned
        }
        copy => copy?,
    };
    for change in changes.iter().rev() {
        write(&copy, &change.part, &change.old, None)?;
    }
    vector.is_shared.set(true);
    Ok(copy)
}

/// `values` is a constant, or lies in a buffer.
fn write(
    whole: &Rc<Buffer>,
    part: &Part,
    values: &Vector,
    saved: Option<Rc<Buffer>>,
) -> Result<()> {
    if let Work::Constant(value) = *values.work() {
        return exchange(whole, part, Values::Same(value), saved);
    }
    let (buffer, offset) = stored_run(values).expect("they are stored");
    let view = View::new("value", &buffer, values.ty, offset, values.len)?;
    exchange(whole, part, Values::Each(view), saved)
}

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
