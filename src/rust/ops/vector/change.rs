//! Writing an assignment into a buffer, and undoing it there.

use super::node::{Change, Vector, Work, change_of, stored_run};
use crate::error::Result;
use crate::ops::exchange::{Part, Values, exchange};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// `values` is a constant, or lies in a buffer.
pub fn write(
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

fn since(vector: &Vector) -> impl Iterator<Item = Rc<Change>> + use<> {
    std::iter::successors(change_of(vector), |change| change_of(&change.later()))
}

/// The version that has the buffer of an `earlier` one.
pub fn latest(earlier: &Vector) -> Rc<Vector> {
    since(earlier).last().expect("it has changed").later()
}

/// Turns a `copy` of the latest version into the `earlier` one.
pub fn undo(earlier: &Vector, copy: &Rc<Buffer>) -> Result<()> {
    let mut changes = Vec::from_iter(since(earlier)).into_iter().rev();
    changes.try_for_each(|change| write(copy, &change.part, &change.old, None))
}
