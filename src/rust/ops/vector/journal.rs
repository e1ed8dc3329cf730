//! The record of the assignments into one buffer.

use crate::ops::exchange::{Part, Span};
use std::cell::{Cell, RefCell};

/// A change counts for at least this, since to undo it takes a launch.
pub const LEAST_CHANGE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Journal {
    /// What earlier versions that still exist count for.
    pub bytes: Cell<usize>,
    /// If the buffer started as a constant: that, and a block round all that has been written since.
    /// Nothing outside the block needs saving.
    pub blank: RefCell<Option<(f64, Vec<Span>)>>,
}

impl Journal {
    /// The value of all the elements of `part`, if none has been written.
    pub fn blank_at(&self, part: &Part) -> Option<f64> {
        let (Some((value, written)), Part::Block(block)) = (&*self.blank.borrow(), part) else {
            return None;
        };
        let is_apart =
            |(a, b): (&Span, &Span)| a.first >= b.first + b.count || b.first >= a.first + a.count;
        let is_blank = is_alike(written, block) && written.iter().zip(block).any(is_apart);
        (written.is_empty() || is_blank).then_some(*value)
    }

    pub fn note_written(&self, part: &Part) {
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
