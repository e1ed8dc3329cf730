//! A matrix product, as a device's BLAS is asked for it.

use crate::element::Type;
use std::ffi::c_int;

/// How a factor lies in memory, as lines of the product's depth: the rows of the left factor, or
/// the columns of the right one. One of the steps is 1, and the lines do not overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lines {
    pub count: usize,
    /// How far apart neighbouring lines are.
    pub line_step: usize,
    /// How far apart the neighbours in a line are.
    pub depth_step: usize,
}

impl Lines {
    /// Whether each line is a column of the matrix that BLAS sees, and its leading dimension.
    pub fn for_blas(self, depth: usize) -> (bool, c_int) {
        let is_column = self.depth_step == 1 && (self.count == 1 || self.line_step >= depth);
        let (height, width, step) = if is_column {
            (depth, self.count, self.line_step)
        } else {
            (self.count, depth, self.depth_step)
        };
        let leading = if width == 1 { height } else { step };
        // R's BLAS would raise an error, over Rust's frames.
        assert!(leading >= height);
        (is_column, blas_integer(leading))
    }
}

pub fn blas_integer(number: usize) -> c_int {
    number.try_into().expect("an extent that suits BLAS")
}

/// Element (i, j) of `out`, which is laid out as in R, becomes the inner product of line i of the
/// first factor and line j of the second. No extent is 0.
pub struct Product {
    /// `Double`, or on a GPU `Float`.
    pub ty: Type,
    /// Each with its address.
    pub factors: [(u64, Lines); 2],
    pub depth: usize,
    pub out: u64,
}
