//! What goes before and after a library's factorisation. Each matrix holds doubles.

use super::plan::Grid;
use super::step::{Field, Step, check_length, no_twin};
use crate::backend::Block;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

const PTX: &str = include_str!("../../kernels/factors.ptx");

const TURN: Step = Step {
    label: "triangle",
    ptx: PTX,
    entry: "turn_triangle",
    twin,
};

/// The transpose of a square's upper triangle.
pub fn lower_from_upper(square: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    turn(square, None)
}

/// The transpose of the Cholesky `factor` of `original`. It sets the counter `doubts` unless each pivot
/// is clearly above 0, since otherwise rounding decides whether R would refuse the matrix.
pub fn upper_from_factor(
    factor: &Rc<Buffer>,
    original: &Rc<Buffer>,
    doubts: &Rc<Buffer>,
) -> Result<Rc<Buffer>> {
    turn(factor, Some([original, doubts]))
}

fn turn(from: &Rc<Buffer>, check: Option<[&Rc<Buffer>; 2]>) -> Result<Rc<Buffer>> {
    let (device, n) = (&from.device, from.len.isqrt());
    assert!(n * n == from.len && check.is_none_or(|[original, _]| original.len == from.len));
    let to = Buffer::pooled(device, Type::Double, from.len)?;
    let [original, doubts] = [0, 1].map(|place| check.map(|both| both[place].clone()));
    let blocks = match device.is_cpu() {
        true => n.min(64),
        false => n.div_ceil(32).pow(2),
    };
    // SAFETY: the matrices are of one size.
    unsafe {
        TURN.launch(
            device,
            Grid::Fixed(blocks),
            n,
            &[from, &to, &original, &doubts],
        )
    }?;
    Ok(to)
}

/// On a card, the `sides` with their rows swapped as LAPACK's `pivots` say. cuSOLVER would make the
/// swaps one by one, which can take longer than the solve.
pub fn swap_rows(sides: &Rc<Buffer>, pivots: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    let (device, rows) = (&sides.device, pivots.len);
    check_length(sides.len)?;
    assert!(sides.len.is_multiple_of(rows));
    let sources = Buffer::pooled(device, Type::Int, rows)?;
    let swapped = Buffer::pooled(device, Type::Double, sides.len)?;
    let launch = |entry, len, fields: &[&dyn Field]| {
        let step = Step {
            label: "pivot",
            ptx: PTX,
            entry,
            twin: no_twin,
        };
        // SAFETY: each thread writes its own element, and reads from its own column.
        unsafe { step.launch(device, Grid::THREAD_EACH, len, fields) }
    };
    launch("trace_swaps", rows, &[pivots, &sources])?;
    launch("move_rows", sides.len, &[&rows, &sources, sides, &swapped])?;
    Ok(swapped)
}

#[repr(C)]
struct Turning {
    n: usize,
    from: *const f64,
    to: *mut f64,
    original: *const f64,
    doubts: *mut i32,
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Turning>().read();
        let is_lower = !p.original.is_null();
        for row in block.share(p.n) {
            for column in 0..p.n {
                let is_read = row == column || (row > column) == is_lower;
                let x = if is_read {
                    *p.from.add(row + column * p.n)
                } else {
                    0.0
                };
                p.to.add(column + row * p.n).write(x);
            }
            let (at, pivot) = (row * (p.n + 1), *p.from.add(row * (p.n + 1)));
            if is_lower && !(pivot * pivot > 1e-11 * *p.original.add(at) && pivot < 1e300) {
                AtomicI32::from_ptr(p.doubts).store(1, Relaxed);
            }
        }
    }
}
