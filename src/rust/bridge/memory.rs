//! Routines that make, describe, read and free buffers.

use super::handle::Object;
use super::settings::{self, current_device, current_ordinal};
use super::value::Value;
use super::vector::{NewVector, host_type};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::buffer::Buffer;
use crate::runtime::copy::{self, View};
use crate::runtime::memory::{self, Origin};
use crate::runtime::{index, session};
use extendr_api::{List, Robj, list};
use std::time::Duration;

/// `shape` is what R keeps with the buffer.
pub fn allocate(count: Value, size: Value, pinned: Value, shape: Value) -> Result<Value> {
    let (len, ty) = (count.count("count")?, size.element_type("size")?);
    let origin = if pinned.flag("pinned")? {
        Origin::Pinned
    } else {
        Origin::Exact
    };
    settings::refresh()?;
    let handle = Object::Buffer(Buffer::new(&current_device()?, ty, len, origin)?).wrap();
    handle.set_shape(shape);
    Ok(handle)
}

pub fn free(dev_ptr: Value) -> Result<()> {
    dev_ptr.buffer("dev_ptr")?.free()
}

pub fn upload(x: Value, ty: Value) -> Result<Value> {
    let source = x.source("x")?;
    let ty = ty
        .given()
        .map_or(Ok(source.ty), |ty| ty.element_type("type"))?;
    settings::refresh()?;
    copy::check_fit("x", &source, ty)?;
    Ok(Object::Buffer(copy::to_device(&current_device()?, &source, ty)?).wrap())
}

/// All elements, or those at `positions`. With `bits`, floats and `int64` are not converted.
pub fn download(x: Value, positions: Value, bits: Value) -> Result<Robj> {
    read(x, positions, bits.flag("bits")?)
}

fn read(x: Value, positions: Value, bits: bool) -> Result<Robj> {
    let (buffer, positions) = (
        x.buffer("x")?,
        positions.given().map(|i| i.source("i")).transpose()?,
    );
    settings::refresh()?;
    let ty = if bits {
        buffer.ty
    } else {
        host_type(buffer.ty)
    };
    let mut vector = NewVector::new(ty, positions.map_or(buffer.len, |positions| positions.len))?;
    match positions {
        Some(positions) => index::read(&buffer, &positions, &vector.sink()),
        None => View::whole(&buffer)?.download(&vector.sink()),
    }?;
    Ok(vector.finish())
}

/// All elements, or NULL if there are attributes to restore.
pub fn download_bare(x: Value) -> Result<Option<Robj>> {
    x.shape()
        .is_null()
        .then(|| read(x, Value::null(), false))
        .transpose()
}

pub fn assign(x: Value, positions: Value, value: Value) -> Result<()> {
    let (buffer, positions, values) = (
        x.buffer("x")?,
        positions.source("i")?,
        value.source("value")?,
    );
    if values.len != positions.len && values.len != 1 {
        return Err(Error::argument(format!(
            "`value` has {} elements, for {} places. Give one value, or one for each place.",
            values.len, positions.len
        )));
    }
    settings::refresh()?;
    copy::check_fit("value", &values, buffer.ty)?;
    index::write(&buffer, &positions, &values)
}

/// An error unless `x` is a live buffer.
pub fn buffer_check(x: Value, name: Value) -> Result<()> {
    x.buffer(name.text("name")?).map(drop)
}

/// Works on any object, alive or not, and touches no device.
pub fn handle_info(x: Value) -> Result<List> {
    let object = x.object();
    let device = object.as_ref().and_then(Object::device);
    let state = match (&object, device.map(|device| device.check())) {
        (None, _) => {
            if x.is_handle() {
                "restored"
            } else {
                "foreign"
            }
        }
        (Some(Object::Destroyed(_)), _) => "destroyed",
        (Some(Object::Buffer(buffer)), _) if buffer.is_freed() => "freed",
        (_, Some(Err(error))) => {
            if device.is_some_and(|device| device.is_closed()) {
                "reset"
            } else {
                error.kind.name()
            }
        }
        _ => "live",
    };
    let (buffer, nodes) = match &object {
        Some(Object::Buffer(buffer)) => (Some(buffer), None),
        Some(Object::Graph(graph) | Object::Instance(graph)) => (None, Some(graph.nodes() as f64)),
        _ => (None, None),
    };
    let ty: Option<Type> = buffer.map(|buffer| buffer.ty);
    Ok(List::from_pairs::<Vec<(&str, Robj)>>(vec![
        ("state", state.into()),
        ("device", device.map(|device| device.ordinal).into()),
        ("type", ty.map(Type::name).into()),
        ("length", buffer.map(|buffer| buffer.len as f64).into()),
        ("bytes", buffer.map(|buffer| buffer.bytes() as f64).into()),
        ("nodes", nodes.into()),
    ]))
}

/// 0 for a restored buffer, so that whatever lists objects can ask.
pub fn buffer_length(x: Value) -> Result<f64> {
    Ok(match x.object() {
        Some(Object::Buffer(buffer)) => buffer.len as f64,
        _ => 0.0,
    })
}

pub fn buffer_shape(x: Value) -> Result<Value> {
    Ok(if x.object().is_some() {
        x.shape()
    } else {
        Value::null()
    })
}

pub fn buffer_set_shape(x: Value, shape: Value) -> Result<()> {
    x.buffer("x").map(|_| x.set_shape(shape))
}

/// With `limited`, within `cur.memory_limit`.
pub fn memory_info(limited: Value) -> Result<List> {
    settings::refresh()?;
    let device = current_device()?;
    let info = if limited.flag("limited")? {
        device.memory_info()
    } else {
        device.physical_memory()
    }?;
    Ok(list!(free = info.free as f64, total = info.total as f64))
}

pub fn memory_usage() -> Result<List> {
    let usage = session::find_open(current_ordinal()?)
        .map(|device| device.usage())
        .unwrap_or_default();
    Ok(list!(
        bytes = usage.bytes as f64,
        peak_bytes = usage.peak_bytes as f64,
        buffers = usage.buffers as f64,
        pinned_bytes = usage.pinned_bytes as f64,
        collections = usage.collections as f64,
        cached_bytes = usage.cached_bytes as f64
    ))
}

pub fn note_collection(full: Value, seconds: Value) -> Result<()> {
    memory::note_collection(
        full.flag("full")?,
        Duration::from_secs_f64(seconds.number("seconds")?),
    );
    Ok(())
}

pub fn end_retries() -> Result<()> {
    memory::end_retries();
    Ok(())
}
