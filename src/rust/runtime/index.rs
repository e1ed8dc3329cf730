//! Reading and writing chosen elements, moving no others.

use super::buffer::Buffer;
use super::copy::{View, to_device};
use super::map::enqueue_builtin;
use crate::backend::builtins::{GATHER, SCATTER};
use crate::backend::host::{Sink, Source};
use crate::element::Type;
use crate::error::{Error, Result};
use std::rc::Rc;

/// Checks `positions`, which count from 1, and gives their offset if they are one run.
fn as_run(buffer: &Buffer, positions: &Source) -> Result<Option<usize>> {
    let valid = 1.0..=buffer.len as f64;
    let first = if positions.len == 0 {
        1.0
    } else {
        positions.get(0)
    };
    let mut is_run = true;
    for index in 0..positions.len {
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
    let (device, ty, len) = (&buffer.device, buffer.ty, positions.len);
    if let Some(offset) = as_run(buffer, positions)? {
        return View::new("x", buffer, ty, offset, len)?.download(sink);
    }
    let (packed, positions) = (
        Buffer::pooled(device, ty, len)?,
        to_device(device, positions, Type::Int64)?,
    );
    let words = [
        len as u64,
        ty.size() as u64,
        positions.address()?,
        buffer.address()?,
        packed.address()?,
    ];
    enqueue_builtin(device, &GATHER, len, &words, &[])?;
    View::whole(&packed)?.download(sink)
}

/// `positions` must not repeat. `values` has as many elements, or one.
pub fn write(buffer: &Rc<Buffer>, positions: &Source, values: &Source) -> Result<()> {
    let (device, ty, len) = (&buffer.device, buffer.ty, positions.len);
    assert!(values.len == len || values.len == 1);
    if let Some(offset) = as_run(buffer, positions)?.filter(|_| values.len == len) {
        return View::new("x", buffer, ty, offset, len)?.upload(values);
    }
    let (packed, positions) = (
        to_device(device, values, ty)?,
        to_device(device, positions, Type::Int64)?,
    );
    let step = u64::from(values.len > 1);
    let words = [
        len as u64,
        ty.size() as u64,
        positions.address()?,
        buffer.address()?,
        packed.address()?,
        step,
    ];
    enqueue_builtin(device, &SCATTER, len, &words, &[])
}
