//! Reading and writing chosen elements of a buffer.

use super::cache;
use super::launch::{Argument, Call};
use super::plan::{Builtin, Grid, Role};
use super::step::{self, Step};
use crate::backend::Block;
use crate::backend::host::{Sink, Source};
use crate::element::{Element, NA_DOUBLE, Type, with_element};
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::view::{View, to_device};
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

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
        None => {
            let positions = to_device(&buffer.device, positions, Type::Double)?;
            View::whole(&gather(buffer, &positions, None)?)?.download(sink)
        }
    }
}

/// Queues the copying of the elements at `positions`, which are integers or doubles, into a new
/// buffer. A position that is missing or outside gives NA. One below 1 also sets `saw_low`.
pub fn gather(
    buffer: &Rc<Buffer>,
    positions: &Rc<Buffer>,
    saw_low: Option<Rc<Buffer>>,
) -> Result<Rc<Buffer>> {
    let (device, ty) = (&buffer.device, buffer.ty);
    let gather = Step {
        label: "gather",
        ptx: PTX,
        entry: &format!("gather_{}_by_{}", ty.name(), positions.ty.name()),
        twin: match positions.ty {
            Type::Int => with_element!(ty, T => gather_twin::<T, i32>),
            Type::Double => with_element!(ty, T => gather_twin::<T, f64>),
            _ => return Err(Error::internal("positions are integers or doubles")),
        },
    };
    let out = Buffer::pooled(device, ty, positions.len)?;
    let fields: [&dyn step::Field; 5] = [positions, buffer, &buffer.len, &saw_low, &out];
    // SAFETY: it checks each position.
    unsafe { gather.launch(device, Grid::THREAD_EACH, positions.len, &fields) }?;
    Ok(out)
}

/// The same, or `None` if a position is below 1. Looking for one first would take another pass.
pub fn gather_positive(buffer: &Rc<Buffer>, positions: &Rc<Buffer>) -> Result<Option<Rc<Buffer>>> {
    let saw_low = step::counters(&buffer.device, 1)?;
    let out = gather(buffer, positions, Some(saw_low.clone()))?;
    Ok((step::read_counters(&saw_low, 1)? == [0]).then_some(out))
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
struct Gather<T, P> {
    len: usize,
    positions: *const P,
    table: *const T,
    size: usize,
    saw_low: *const AtomicU32,
    out: *mut T,
}

/// Gives a position as a whole number, or the least one if it is missing.
trait Position: Copy {
    fn whole(self) -> i64;
}

impl Position for i32 {
    fn whole(self) -> i64 {
        if self == Self::MIN {
            i64::MIN
        } else {
            self.into()
        }
    }
}

impl Position for f64 {
    fn whole(self) -> i64 {
        if self.is_nan() {
            i64::MIN
        } else {
            self.max(0.0) as i64
        }
    }
}

unsafe fn gather_twin<T: Element, P: Position>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Gather<T, P>>().read();
        let (table, tile) = (step::part(p.table, 0..p.size), block.tile(p.len));
        let mut positions = step::part(p.positions, tile.clone())
            .iter()
            .map(|at| at.whole());
        for (index, position) in tile.zip(positions.clone()) {
            let found = table.get(position.wrapping_sub(1) as usize).copied();
            p.out
                .add(index)
                .write(found.unwrap_or_else(|| T::narrow(NA_DOUBLE)));
        }
        if !p.saw_low.is_null() && positions.any(|at| at < 1 && at != i64::MIN) {
            (*p.saw_low).store(1, Relaxed);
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
