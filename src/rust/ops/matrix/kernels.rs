//! The built-in kernels for a product on a card: which suits a shape, and how it is launched.
//! `src/kernels/matrix.cuh` explains their arguments.

use super::factor::Factor;
use crate::backend::blas::Lines;
use crate::error::Result;
use crate::ops::plan::{GPU_THREADS, Grid};
use crate::ops::step::{Field, Step, no_twin};
use crate::runtime::core::buffer::Buffer;
use std::rc::Rc;

const THIN_PTX: &str = include_str!("../../../kernels/matrix_thin.ptx");
const TILES_PTX: &str = include_str!("../../../kernels/matrix_tiles.ptx");

struct Kernel {
    name: &'static str,
    ptx: &'static str,
    /// The lines of each factor that a block takes.
    lines: [usize; 2],
    /// A share of the depth is a multiple of this.
    least_share: usize,
    /// The blocks that a multiprocessor runs at once.
    resident: usize,
}

impl Kernel {
    /// `a` has at least as many lines as `b`.
    fn suiting(a: Lines, b: Lines, depth: usize) -> Self {
        let kernel = |name, ptx, lines, least_share, resident| Self {
            name,
            ptx,
            lines,
            least_share,
            resident,
        };
        let is_tall = a.count > 32 && (a.line_step == 1 || depth <= 32);
        match b.count {
            1 if is_tall => kernel("tall_1", THIN_PTX, [512, 1], 32, 4),
            ..=32 if is_tall => kernel("tall_8", THIN_PTX, [512, 8], 32, 3),
            ..=2 if depth >= 256 => kernel("dots", THIN_PTX, [4, 1], 1024, 3),
            ..=8 => kernel("tile_8", TILES_PTX, [8, 8], 256, 2),
            9..=16 => kernel("tile_16", TILES_PTX, [16, 16], 128, 2),
            17..=64 => kernel("tile_32", TILES_PTX, [32, 32], 64, 2),
            _ => kernel("tile_128", TILES_PTX, [128, 128], 64, 1),
        }
    }
}

/// Queues the product into `out`. If it has too few tiles to fill the card, the depth is split too.
pub fn multiply(a: &Factor, b: &Factor, depth: usize, out: &Rc<Buffer>) -> Result<()> {
    let (device, ty, rows) = (&out.device, out.ty, a.lines.count);
    let (a, b, out_steps) = if rows >= b.lines.count {
        (a, b, [1, rows])
    } else {
        (b, a, [rows, 1])
    };
    let (kernel, is_symmetric) = (Kernel::suiting(a.lines, b.lines, depth), a.is_same(b));
    let along_b = b.lines.count.div_ceil(kernel.lines[1]);
    let tiles = a.lines.count.div_ceil(kernel.lines[0]) * along_b;
    // The blocks below the diagonal of a symmetric product end at once.
    let working = if is_symmetric {
        (tiles + along_b) / 2
    } else {
        tiles
    };
    let room = device.properties.multiprocessors as usize * kernel.resident;
    let share = depth
        .div_ceil((room / working).max(1))
        .next_multiple_of(kernel.least_share);
    let splits = depth.div_ceil(share);
    let partials = match splits {
        1 => out.clone(),
        _ => Buffer::pooled(device, ty, splits * out.len)?,
    };
    let (a_values, b_values) = (a.span(depth)?, b.span(depth)?);
    #[rustfmt::skip]
    let fields: [&dyn Field; 15] = [
        &a_values, &a.lines.count, &a.lines.line_step, &a.lines.depth_step, &a.weights,
        &b_values, &b.lines.count, &b.lines.line_step, &b.lines.depth_step, &b.weights,
        &share, &is_symmetric, &partials, &out_steps[0], &out_steps[1],
    ];
    // SAFETY: each factor lies in its buffer, and there is a matrix for each split.
    unsafe { launch(kernel.name, kernel.ptx, out, tiles * splits, depth, &fields) }?;
    if splits > 1 || is_symmetric {
        merge(&partials, is_symmetric.then_some(rows), out)?;
    }
    Ok(())
}

/// Queues the sum of the matrices in `partials`, which may be `out` itself. A symmetric one, of so
/// many rows, is made from their upper triangles.
pub fn merge(partials: &Rc<Buffer>, symmetric_rows: Option<usize>, out: &Rc<Buffer>) -> Result<()> {
    assert!(symmetric_rows.is_none_or(|rows| rows * rows == out.len));
    let splits = partials.len / out.len;
    let lanes = splits.div_ceil(8).next_power_of_two().min(32);
    let blocks = out.len.div_ceil(GPU_THREADS / lanes);
    let fields: [&dyn Field; 5] = [partials, &splits, &lanes, &symmetric_rows.unwrap_or(0), out];
    // SAFETY: the kernel reads `splits` matrices, and writes one.
    unsafe { launch("merge_products", THIN_PTX, out, blocks, out.len, &fields) }
}

/// Launches the kernel for the type and the device of `out`.
///
/// # Safety
/// As for `Step::launch`.
unsafe fn launch(
    name: &str,
    ptx: &'static str,
    out: &Buffer,
    blocks: usize,
    len: usize,
    fields: &[&dyn Field],
) -> Result<()> {
    let step = Step {
        label: "product",
        ptx,
        entry: &format!("{name}_{}", out.ty.name()),
        twin: no_twin,
    };
    unsafe { step.launch(&out.device, Grid::Fixed(blocks), len, fields) }
}
