//! A factor of a product, where it lies on its device.

use crate::backend::blas::Lines;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// The rows of a left factor, or the columns of a right one, from `offset` on in a buffer.
#[derive(Clone)]
pub struct Factor {
    pub buffer: Rc<Buffer>,
    pub offset: usize,
    pub lines: Lines,
    /// What each line is multiplied by as it is read, if the shape `takes_weights` and the lines lie
    /// along the depth.
    pub weights: Option<Rc<Buffer>>,
}

impl Factor {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let identity = |factor: &Self| {
            let weights = factor.weights.as_ref().map(Rc::as_ptr);
            (
                Rc::as_ptr(&factor.buffer),
                factor.offset,
                factor.lines,
                weights,
            )
        };
        identity(self) == identity(other)
    }

    /// From its first element to its last. This checks that they are all in the buffer.
    pub(super) fn span(&self, depth: usize) -> Result<View<'_>> {
        let lines = self.lines;
        let last = (lines.count - 1) * lines.line_step + (depth - 1) * lines.depth_step;
        View::new("x", &self.buffer, self.buffer.ty, self.offset, last + 1)
    }
}
