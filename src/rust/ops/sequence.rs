//! Writing out a constant or an arithmetic sequence, with no upload.

use super::plan::Grid;
use super::step::Step;
use crate::backend::Block;
use crate::element::{Element, Type};
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use std::ffi::c_void;
use std::rc::Rc;

const WRITE: Step = Step {
    label: "sequence",
    ptx: include_str!("../../kernels/sequence.ptx"),
    entry: "write_sequence",
    twin,
};

/// `ty` is one of R's own.
pub fn write(
    device: &Rc<Device>,
    ty: Type,
    len: usize,
    first: f64,
    step: f64,
) -> Result<Rc<Buffer>> {
    assert!(matches!(ty, Type::Logical | Type::Int | Type::Double));
    let out = Buffer::pooled(device, ty, len)?;
    let [first, step] = [first, step].map(|number| number.to_bits() as usize);
    // SAFETY: it only fills the output.
    unsafe {
        WRITE.launch(
            device,
            Grid::THREAD_EACH,
            len,
            &[&first, &step, &(ty == Type::Double), &out],
        )
    }?;
    Ok(out)
}

#[repr(C)]
struct Sequence {
    len: usize,
    first: f64,
    step: f64,
    is_double: usize,
    out: *mut c_void,
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Sequence>().read();
        for i in block.tile(p.len) {
            let value = if p.step == 0.0 {
                p.first
            } else {
                p.first + p.step * i as f64
            };
            match p.is_double {
                0 => p.out.cast::<i32>().add(i).write(i32::narrow(value)),
                _ => p.out.cast::<f64>().add(i).write(value),
            }
        }
    }
}
