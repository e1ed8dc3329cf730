//! Running sums and their kin down each of many columns.

use super::plan::Grid;
use super::step::{Step, part};
use crate::backend::Block;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;

/// In the order of the kernel's `kind`.
pub const SCANS: [&str; 4] = ["cumsum", "cumprod", "cummin", "cummax"];

const SCAN: Step = Step {
    label: "scan columns",
    ptx: include_str!("../../kernels/columns.ptx"),
    entry: "scan_columns",
    twin,
};

/// `values` are finite doubles, and `kind` is a place in `SCANS`.
pub fn scan(values: &Rc<Buffer>, rows: usize, kind: usize) -> Result<Rc<Buffer>> {
    assert!(values.ty == Type::Double && rows > 0 && values.len.is_multiple_of(rows));
    let (device, columns) = (&values.device, values.len / rows);
    let out = Buffer::pooled(device, Type::Double, values.len)?;
    let grid = match device.is_cpu() {
        true => Grid::Fixed(columns.min(64)),
        false => Grid::THREAD_EACH,
    };
    // SAFETY: both buffers have that many columns.
    unsafe { SCAN.launch(device, grid, columns, &[&rows, &kind, values, &out]) }?;
    Ok(out)
}

#[repr(C)]
struct Scan {
    columns: usize,
    rows: usize,
    kind: usize,
    values: *const f64,
    out: *mut f64,
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    let p = unsafe { params.cast::<Scan>().read() };
    for first in block.share(p.columns).map(|column| column * p.rows) {
        // SAFETY: likewise.
        let values = unsafe { part(p.values, first..first + p.rows) };
        let (mut total, mut lost) = (values[0], 0.0);
        for (row, &value) in values.iter().enumerate() {
            total = match p.kind {
                _ if row == 0 => value,
                0 => {
                    let sum = total + value;
                    let added = sum - total;
                    lost += (total - (sum - added)) + (value - added);
                    sum
                }
                1 => total * value,
                kind if (kind == 2) == (value < total) => value,
                _ => total,
            };
            // SAFETY: likewise.
            unsafe {
                p.out
                    .add(first + row)
                    .write(if p.kind == 0 { total + lost } else { total })
            };
        }
    }
}
