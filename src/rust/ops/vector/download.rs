//! Bringing a vector's elements to the host, whether or not the device has room for them.

use super::evaluate::{compute_into, forbid_in_capture, generated, store};
use super::node::{Axis, Backlog, Vector, Work, stored_run};
use crate::backend::host::{self, Sink, Source};
use crate::element::Type;
use crate::error::{Kind, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::memory::Origin;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// The elements that are computed at a time, for a vector that is not stored.
const PIECE: usize = 1 << 20;

/// Floats must be rounded on the way, which storing them does.
fn made_on_host(vector: &Vector) -> Option<Source<'static>> {
    generated(vector).filter(|_| vector.ty != Type::Float)
}

/// Stores the vector if `count` of its elements are worth that, and there is room.
pub fn prepare(vector: &Rc<Vector>, count: usize) -> Result<()> {
    vector.device.check()?;
    let is_at_hand = stored_run(vector).is_some() || made_on_host(vector).is_some();
    if is_at_hand || (count < vector.len && vector.is_expanded()) {
        return Ok(());
    }
    match store(vector) {
        Err(error) if error.kind == Kind::Memory => Ok(()),
        outcome => outcome.map(drop),
    }
}

/// Fills `place`, which is new memory, with the elements from `start` on, in their type in R. What
/// is still pending takes none of the device's memory.
pub fn read(vector: &Rc<Vector>, start: usize, place: &mut [u8]) -> Result<()> {
    let ty = vector.ty.values_as();
    let count = place.len() / ty.size();
    assert!(start + count <= vector.len);
    host::populate(place);
    if let Some(values) = made_on_host(vector) {
        return Sink::fresh(ty, place).fill(&values.slice(start..start + count));
    }
    if let Some((buffer, offset)) = stored_run(vector) {
        return View::new("x", &buffer, vector.ty, offset + start, count)?
            .download(&Sink::fresh(ty, place));
    }
    forbid_in_capture(&vector.device)?;
    // A kernel can write straight into pinned memory, which is the host's.
    let pinned = Buffer::new(&vector.device, vector.ty, count.min(PIECE), Origin::Pinned)?;
    for (first, piece) in (start..)
        .step_by(PIECE)
        .zip(place.chunks_mut(PIECE * ty.size()))
    {
        let sink = Sink::fresh(ty, piece);
        compute_into(&part(vector, first, sink.len), &pinned)?;
        View::new("x", &pinned, vector.ty, 0, sink.len)?.download(&sink)?;
    }
    Ok(())
}

/// A run of elements. `build::view` might store some of the work behind them.
fn part(vector: &Rc<Vector>, offset: usize, len: usize) -> Rc<Vector> {
    let axes = vec![Axis {
        extent: len,
        stride: 1,
    }];
    let work = Work::View {
        source: vector.clone(),
        offset,
        axes,
    };
    let backlog = Backlog {
        size: vector.backlog().size + work.size(),
        ..vector.backlog()
    };
    Vector::new(&vector.device, vector.ty, len, work, backlog)
}
