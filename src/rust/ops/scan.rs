//! Cumulative sums and their kin. R compiles the kernel, from `inst/include/cur/r/scan.cuh`.

use super::launch::{Argument, Call};
use super::plan::{Grid, Plan};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

pub const GRID: Grid = Grid::Looping {
    per_block: 4096,
    most: 1024,
};

/// The size of the header's `run`, of which each block keeps one.
const TOTAL_BYTES: usize = 48;

/// # Safety
/// The plan's kernel is the header's `scanner::pass`.
pub unsafe fn run(plan: &Plan, values: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    let blocks = plan.blocks(values.len);
    let totals = Buffer::pooled(plan.device(), Type::Raw, blocks * TOTAL_BYTES)?;
    let arguments = [
        Argument::buffer(values),
        Argument::Part(View::whole(&totals)?),
    ];
    let pass = || unsafe { Call::new(plan, 0..values.len, &arguments) };
    if blocks > 1 {
        // With no output it only fills the totals, so the call may still be made again.
        unsafe { pass()?.with_outputs(0) }.enqueue()?;
    }
    Ok(pass()?.enqueue()?.remove(0))
}
