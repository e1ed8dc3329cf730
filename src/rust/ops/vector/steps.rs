//! All that decides the code of a fused kernel. Numbers, lengths and offsets are not here: they are
//! its arguments, so a loop compiles once.

use super::function::Function;
use crate::element::Type;
use crate::ops::reduce::Statistic;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// A step's number, from 1. It names the value that the step gives, the index, or both. Index 0 is
/// that of the result's element.
pub type Line = usize;

#[derive(Hash)]
pub enum Step {
    /// An element of a stored vector.
    Load {
        ty: Type,
        index: Line,
    },
    Constant(Type),
    Sequence {
        ty: Type,
        index: Line,
    },
    /// An element of a thin matrix product.
    Product {
        index: Line,
        depth: usize,
    },
    /// The index in a view's source.
    View {
        index: Line,
        axes: usize,
    },
    /// Whether the index is inside a block, and its index there, or else 0.
    Block {
        index: Line,
        axes: usize,
    },
    /// The index in the second of two joined vectors, or else 0.
    After {
        index: Line,
    },
    /// One value inside a block, and another outside it.
    Choose {
        block: Line,
        inside: Line,
        outside: Line,
    },
    Apply {
        function: Rc<Function>,
        operands: Vec<Line>,
    },
}

/// What becomes of the results.
#[derive(Clone, Copy, Hash)]
pub enum Ending<'a> {
    /// There are none.
    Store,
    /// For a matrix whose source is read across, as in a transpose.
    StoreAcross,
    /// A statistic of each.
    Reduce(&'a [Statistic]),
    /// A statistic of `<cur/r/margins.cuh>` for each row or column, as elements of `ty`.
    Margin { statistic: &'a str, ty: Type },
    /// The sums of the first by the groups that the second gives, as in `<cur/r/group-sums.cuh>`.
    Groups,
}

#[derive(Hash)]
pub struct Kernel<'a> {
    pub steps: &'a [Step],
    /// The values that are stored.
    pub outputs: &'a [(Type, Line)],
    /// Those that the ending takes.
    pub results: &'a [Line],
    /// `Float` or `Double`.
    pub precision: Type,
    /// How many elements a GPU thread takes at a time.
    pub width: usize,
    /// Whether an index may not fit an `int`.
    pub is_long: bool,
    pub ending: Ending<'a>,
}

impl Kernel<'_> {
    /// Bytes that differ for any two kernels. They are far quicker to make than its source.
    pub fn identity(&self) -> Vec<u8> {
        struct Recorder(Vec<u8>);
        impl Hasher for Recorder {
            fn write(&mut self, bytes: &[u8]) {
                self.0.extend_from_slice(bytes);
            }
            fn finish(&self) -> u64 {
                unreachable!("the bytes themselves are the identity")
            }
        }
        let mut recorder = Recorder(Vec::with_capacity(64 * self.steps.len()));
        self.hash(&mut recorder);
        recorder.0
    }
}
