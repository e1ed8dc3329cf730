//! Cumulative sums and their kin. R compiles the kernel, from `inst/include/cur/r/scan-tiles.cuh`.

use super::launch::{Argument, Call};
use super::plan::{Grid, Plan};
use super::step;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::rc::Rc;

/// A GPU's tiles.
pub const GRID: Grid = Grid::Covering { per_gpu_thread: 16 };
/// Each of the CPU device's blocks adds up the totals of all before it.
const MOST_CPU_BLOCKS: usize = 256;
/// The size of the header's `run`.
const TOTAL_BYTES: usize = 48;

/// # Safety
/// The plan's kernel is the header's `scan`.
pub unsafe fn run(plan: &Plan, values: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    let device = plan.device();
    let most = if device.is_cpu() {
        MOST_CPU_BLOCKS
    } else {
        usize::MAX
    };
    let blocks = plan.blocks(values.len).min(most);
    // It follows the counter from which a GPU's blocks draw their tiles.
    let tree = (0..8).map(|level| (blocks >> (5 * level)) + 1);
    let totals = Buffer::pooled(device, Type::Raw, (1 + tree.sum::<usize>()) * TOTAL_BYTES)?;
    let arguments = [
        Argument::buffer(values),
        Argument::Part(View::whole(&totals)?),
    ];
    let pass = || unsafe {
        Call::new(plan, 0..values.len, &arguments).map(|call| call.with_blocks(blocks))
    };
    // Neither changes more than the totals, so the call may still be made again.
    if blocks > 1 && device.is_cpu() {
        unsafe { pass()?.with_outputs(0) }.enqueue()?;
    } else if blocks > 1 {
        step::fill(&totals, 0xFF)?;
    }
    Ok(pass()?.enqueue()?.remove(0))
}
