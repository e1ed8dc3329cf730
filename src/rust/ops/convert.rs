//! Converting a buffer to float or double, for a kernel that reads it as that.

use super::cache;
use super::plan::{Builtin, Grid, Plan, Role};
use crate::backend::{Block, Twin};
use crate::element::{Element, Type, with_element};
use crate::error::{Error, Result};
use crate::runtime::core::device::Device;
use std::ffi::c_void;
use std::rc::Rc;

pub fn plan(device: &Rc<Device>, from: Type, to: Type) -> Result<Rc<Plan>> {
    let twin: Twin = match to {
        Type::Float => with_element!(from, T => convert::<T, f32>),
        Type::Double => with_element!(from, T => convert::<T, f64>),
        _ => return Err(Error::internal(format!("no conversion to {}", to.name()))),
    };
    let entry = format!("convert_{}_to_{}", from.name(), to.name());
    cache::builtin(device, &entry, || Builtin {
        label: "convert",
        ptx: include_str!("../../kernels/convert.ptx"),
        twin,
        roles: vec![Role::Length, Role::PerElement(from), Role::Output(to)],
        grid: Grid::THREAD_EACH,
    })
}

#[repr(C)]
struct Convert<From, To> {
    len: usize,
    values: *const From,
    out: *mut To,
}

unsafe fn convert<From: Element, To: Element>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let Convert { len, values, out } = params.cast::<Convert<From, To>>().read();
        for index in block.tile(len) {
            out.add(index)
                .write(To::narrow(values.add(index).read().widen()));
        }
    }
}
