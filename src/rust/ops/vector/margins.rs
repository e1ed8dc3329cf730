//! Reducing each row or each column of a matrix, without storing the matrix.
//! `reduce_margin` in `<cur/r/margins.cuh>` is the kernel, and explains its arguments.

use super::evaluate::{forbid_in_capture, new_pass};
use super::node::Vector;
use super::pass::Purpose;
use super::steps::Ending;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::launch::Argument;
use crate::ops::plan::GPU_THREADS;
use crate::ops::reduce::SUMMARY_BYTES;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::ARRIVAL_COUNT;
use std::rc::Rc;

/// A long reduction is split until there are about this many blocks, on a GPU and on the CPU.
const WANTED_BLOCKS: [usize; 2] = [ARRIVAL_COUNT, 64];
/// But no further than leaves a block this many elements.
const LEAST_PER_BLOCK: usize = 8192;
/// Nor further than leaves the last block of each this many summaries to merge.
const MOST_MERGED: usize = 16384;

/// A matrix as `results` reductions of `length` elements each.
#[derive(Clone, Copy)]
pub struct Margin {
    pub results: usize,
    pub length: usize,
    /// Whether a reduction's elements are next to each other, as those of a column are.
    pub is_contiguous: bool,
}

/// How a launch shares a margin out.
struct Layout {
    margin: Margin,
    results_per_block: usize,
    /// The blocks that share each reduction.
    splits: usize,
}

impl Layout {
    fn new(margin: Margin, on_cpu: bool) -> Self {
        let results_per_block = if margin.is_contiguous {
            // A GPU thread takes a few elements at a time, and a CPU thread all of a block's.
            let wanted = if on_cpu {
                LEAST_PER_BLOCK
            } else {
                8 * GPU_THREADS
            };
            wanted / margin.length.next_power_of_two()
        } else if !on_cpu && margin.length >= 256 {
            // A warp's width keeps the reads together, and leaves the fewest summaries to merge.
            margin.results.next_power_of_two().min(32)
        } else {
            margin.results.next_power_of_two()
        };
        let results_per_block = results_per_block.clamp(1, GPU_THREADS);
        let groups = margin.results.div_ceil(results_per_block);
        let most_splits = margin.length * results_per_block / LEAST_PER_BLOCK;
        let splits = (WANTED_BLOCKS[usize::from(on_cpu)] / groups)
            .min(most_splits)
            .min(MOST_MERGED / results_per_block)
            .max(1);
        Self {
            margin,
            results_per_block,
            splits,
        }
    }

    fn blocks(&self) -> usize {
        self.margin.results.div_ceil(self.results_per_block) * self.splits
    }
}

/// `statistic` names one in the header, which gives elements of type `ty`.
pub fn reduce(
    matrix: &Rc<Vector>,
    margin: Margin,
    statistic: &str,
    ty: Type,
    na_rm: bool,
) -> Result<Rc<Vector>> {
    if matrix.len == 0 || margin.results.checked_mul(margin.length) != Some(matrix.len) {
        return Err(Error::internal("a margin does not fit its matrix"));
    }
    let device = &matrix.device;
    device.check()?;
    forbid_in_capture(device)?;
    let purpose = match margin.is_contiguous {
        true => Purpose::Reduce,
        false => Purpose::ReduceRows(margin.results),
    };
    let pass = new_pass(std::slice::from_ref(matrix), purpose)?;
    let layout = Layout::new(margin, device.is_cpu());
    let Layout {
        results_per_block,
        splits,
        ..
    } = layout;
    let out = Buffer::pooled(device, ty, margin.results)?;
    let [results, length] = [margin.results, margin.length];
    let numbers = [
        results,
        length,
        margin.is_contiguous.into(),
        results_per_block,
        splits,
        na_rm.into(),
    ];
    let mut fields = Vec::from(numbers.map(|number| Argument::Int64(number as u64)));
    fields.extend(if splits > 1 {
        let partials = Buffer::pooled(device, Type::Raw, results * splits * SUMMARY_BYTES)?;
        [
            Argument::buffer(&partials),
            Argument::Kept(device.arrivals()?),
        ]
    } else {
        [Argument::Absent, Argument::Absent]
    });
    fields.push(Argument::buffer(&out));
    let grid = [pass.program.width(8), layout.blocks()];
    // SAFETY: the margin covers the matrix, and there is a summary for each split of a result.
    unsafe { pass.launch(Ending::Margin { statistic, ty }, grid, &fields, &[]) }?;
    Ok(Vector::stored(out))
}
