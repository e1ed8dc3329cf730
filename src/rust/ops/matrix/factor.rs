//! A factor of a product, where it lies on its device.

use crate::backend::blas::Lines;
use crate::error::Result;
use crate::ops::launch::Argument;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// The rows of a left factor, or the columns of a right one, from `offset` on in a buffer.
#[derive(Clone)]
pub struct Factor {
    pub buffer: Rc<Buffer>,
    pub offset: usize,
    pub lines: Lines,
}

impl Factor {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.buffer, &other.buffer)
            && (self.offset, self.lines) == (other.offset, other.lines)
    }

    /// From its first element to its last. This checks that they are all in the buffer.
    pub(super) fn span(&self, depth: usize) -> Result<View<'_>> {
        let lines = self.lines;
        let last = (lines.count - 1) * lines.line_step + (depth - 1) * lines.depth_step;
        View::new("x", &self.buffer, self.buffer.ty, self.offset, last + 1)
    }

    /// As the kernels' `Factor`.
    pub(super) fn arguments(&self, depth: usize) -> Result<[Argument<'_>; 4]> {
        let lines = self.lines;
        let [count, line_step, depth_step] = [lines.count, lines.line_step, lines.depth_step]
            .map(|number| Argument::Int64(number as u64));
        Ok([
            Argument::Part(self.span(depth)?),
            count,
            line_step,
            depth_step,
        ])
    }
}
