//! The whole Fourier transform of real arrays, from the half that cuFFT gives.

use super::plan::Grid;
use super::step::{Field, Step, no_twin};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::rc::Rc;

const COMPLETE: Step = Step {
    label: "spectrum",
    ptx: include_str!("../../kernels/spectrum.ptx"),
    entry: "complete_spectrum",
    twin: no_twin,
};

/// The doubles that cuFFT writes for `len` real elements, in arrays that have so many `rows`.
pub fn half_len(len: usize, rows: usize) -> usize {
    len / rows * (rows / 2 + 1) * 2
}

/// `half` is the forward transform of `len` elements, in arrays of one to three `extents`.
pub fn complete(
    half: &Rc<Buffer>,
    len: usize,
    extents: &[usize],
    is_inverse: bool,
) -> Result<Rc<Buffer>> {
    assert!(half.len == half_len(len, extents[0]) && len <= i32::MAX as usize);
    let out = Buffer::pooled(&half.device, Type::Double, 2 * len)?;
    let [rows, columns, layers] = [0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(1));
    let fields: [&dyn Field; 6] = [half, &rows, &columns, &layers, &is_inverse, &out];
    // SAFETY: each thread writes to its own element, and to the opposite one in the same array.
    unsafe { COMPLETE.launch(&half.device, Grid::THREAD_EACH, half.len / 2, &fields) }.map(|()| out)
}
