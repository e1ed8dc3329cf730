//! Reading and writing chosen elements of a buffer.

use super::cache;
use super::launch::{Argument, Call};
use super::plan::{Builtin, Grid, Role};
use crate::backend::Block;
use crate::backend::host::{Sink, Source};
use crate::element::{Type, with_element};
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::view::View;
use std::ffi::c_void;
use std::rc::Rc;

const PTX: &str = include_str!("../../kernels/index.ptx");

/// Checks `positions`, which count from 1, and gives their offset if they are one run.
fn as_run(buffer: &Buffer, positions: &Source) -> Result<Option<usize>> {
    let valid = 1.0..=buffer.len as f64;
    let first = if positions.len == 0 {
        1.0
    } else {
        positions.get(0)
    };
    let mut is_run = true;
    // Of a sequence, the ends say it all.
    let stride = if positions.bytes().is_none() {
        positions.len.max(2) - 1
    } else {
        1
    };
    for index in (0..positions.len).step_by(stride) {
        let position = positions.get(index);
        if !valid.contains(&position) {
            return Err(Error::argument(format!(
                "An index is NA or past the end of the buffer, which has {} elements and cannot grow. Use indices inside it.",
                buffer.len
            )));
        }
        is_run &= position == first + index as f64;
    }
    Ok(is_run.then_some(first as usize - 1))
}

pub fn read(buffer: &Rc<Buffer>, positions: &Source, sink: &Sink) -> Result<()> {
    match as_run(buffer, positions)? {
        Some(offset) => View::new("x", buffer, buffer.ty, offset, positions.len)?.download(sink),
        None => View::whole(&gather(buffer, positions)?)?.download(sink),
    }
}

/// Queues the copying of the elements at `positions` into a new buffer.
pub fn gather(buffer: &Rc<Buffer>, positions: &Source) -> Result<Rc<Buffer>> {
    let (device, ty, len) = (&buffer.device, buffer.ty, positions.len);
    as_run(buffer, positions)?;
    let plan = cache::builtin(device, &format!("gather_{}", ty.name()), || Builtin {
        label: "gather",
        ptx: PTX,
        twin: with_element!(ty, T => gather_twin::<T>),
        roles: vec![
            Role::Length,
            Role::PerElement(Type::Int64),
            Role::Table(ty),
            Role::Output(ty),
        ],
        grid: Grid::THREAD_EACH,
    })?;
    let arguments = [
        Argument::Values(Operand::Host(*positions)),
        Argument::buffer(buffer),
    ];
    // SAFETY: every position has been found to be in the buffer.
    let call = unsafe { Call::new(&plan, 0..len, &arguments) }?;
    Ok(call.enqueue()?.remove(0))
}

/// `positions` must not repeat. `values` has as many elements, or one.
pub fn write(buffer: &Rc<Buffer>, positions: &Source, values: &Operand) -> Result<()> {
    let (device, ty, len) = (&buffer.device, buffer.ty, positions.len);
    assert!(values.len() == len || values.len() == 1);
    let run = as_run(buffer, positions)?;
    if let (Some(offset), Operand::Host(values)) = (run, values)
        && values.len == len
    {
        return View::new("x", buffer, ty, offset, len)?.upload(values);
    }
    let plan = cache::builtin(device, &format!("scatter_{}", ty.name()), || Builtin {
        label: "scatter",
        ptx: PTX,
        twin: with_element!(ty, T => scatter_twin::<T>),
        roles: vec![
            Role::Length,
            Role::PerElement(Type::Int64),
            Role::Table(ty),
            Role::Table(ty),
            Role::Scalar(Type::Int64),
        ],
        grid: Grid::THREAD_EACH,
    })?;
    let (positions, target) = match run {
        Some(offset) => (Argument::Absent, View::new("x", buffer, ty, offset, len)?),
        None => (
            Argument::Values(Operand::Host(*positions)),
            View::whole(buffer)?,
        ),
    };
    let arguments = [
        positions,
        Argument::Part(target),
        Argument::Values(values.clone()),
        Argument::Int64((values.len() > 1).into()),
    ];
    // SAFETY: every position has been found to be in the buffer, and has a value.
    unsafe { Call::new(&plan, 0..len, &arguments) }?
        .enqueue()
        .map(drop)
}

#[repr(C)]
struct Gather<T> {
    len: usize,
    positions: *const usize,
    table: *const T,
    out: *mut T,
}

unsafe fn gather_twin<T>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Gather<T>>().read();
        for index in block.tile(p.len) {
            let position = p.positions.add(index).read();
            p.out.add(index).write(p.table.add(position - 1).read());
        }
    }
}

#[repr(C)]
struct Scatter<T> {
    len: usize,
    positions: *const usize,
    target: *mut T,
    values: *const T,
    step: usize,
}

unsafe fn scatter_twin<T>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Scatter<T>>().read();
        for index in block.tile(p.len) {
            let place = if p.positions.is_null() {
                index
            } else {
                p.positions.add(index).read() - 1
            };
            p.target
                .add(place)
                .write(p.values.add(index * p.step).read());
        }
    }
}
