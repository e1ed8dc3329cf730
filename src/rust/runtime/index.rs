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
    let run = as_run(buffer, positions)?;
    if let Some(offset) = run.filter(|_| values.len == len) {
        return View::new("x", buffer, ty, offset, len)?.upload(values);
    }
    let packed = to_device(device, values, ty)?;
    let positions = run
        .is_none()
        .then(|| to_device(device, positions, Type::Int64))
        .transpose()?;
    let words = [
        len as u64,
        ty.size() as u64,
        positions
            .as_ref()
            .map_or(Ok(0), |positions| positions.address())?,
        buffer.address()? + (run.unwrap_or(0) * ty.size()) as u64,
        packed.address()?,
        u64::from(values.len > 1),
    ];
    enqueue_builtin(device, &SCATTER, len, &words, &[])
}
