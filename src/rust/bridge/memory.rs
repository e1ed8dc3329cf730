//! Routines that make, describe, read and free buffers.

use super::handle::{self, Object};
use super::r;
use super::r_vector::NewVector;
use super::respond::respond;
use super::settings::{self, current_device, current_ordinal};
use super::value::Value;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::index;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::memory::{self, Origin};
use crate::runtime::core::{collection, session};
use crate::runtime::work::operand::Operand;
use crate::runtime::work::view::{self, View};
use extendr_api::{List, Robj, SEXP, extendr, extendr_module, list};
use std::panic::catch_unwind;
use std::time::Duration;

fn allocate(count: Value, size: Value, origin: Origin) -> Result<Object> {
    let (len, ty) = (count.count("count")?, size.element_type("size")?);
    settings::refresh()?;
    Buffer::new(&current_device()?, ty, len, origin).map(Object::Buffer)
}

#[extendr]
fn cudaMalloc(count: Value, size: Value) -> Robj {
    respond(|| allocate(count, size, Origin::Exact))
}

#[extendr]
fn cudaMallocHost(count: Value, size: Value) -> Robj {
    respond(|| allocate(count, size, Origin::Pinned))
}

/// A buffer from the pool, as for a result.
#[extendr]
fn buffer_new(count: Value, size: Value) -> Robj {
    respond(|| allocate(count, size, Origin::Pooled))
}

/// The full name of the element type that `ty` abbreviates.
#[extendr]
fn type_name(ty: Value) -> Robj {
    respond(|| ty.element_type("type").map(Type::name))
}

#[extendr]
fn cudaFree(dev_ptr: Value) -> Robj {
    respond(|| handle::any_buffer(dev_ptr, "dev_ptr")?.free())
}

#[extendr]
fn cudaFreeHost(ptr: Value) -> Robj {
    respond(|| {
        let buffer = handle::any_buffer(ptr, "ptr")?;
        if !buffer.is_pinned() {
            return Err(Error::argument(
                "`ptr` is not from cudaMallocHost(). Free it with cudaFree().",
            ));
        }
        buffer.free()
    })
}

#[extendr]
fn upload(x: Value, ty: Value) -> Robj {
    respond(|| {
        let source = x.any_source("x")?;
        let ty = ty
            .given()
            .map_or(Ok(source.ty), |ty| ty.element_type("type"))?;
        settings::refresh()?;
        view::check_fit("x", &source, ty)?;
        Ok(Object::Buffer(view::to_device(
            &current_device()?,
            &source,
            ty,
        )?))
    })
}

/// All elements, or those at `positions`. With `bits`, floats and `int64` are not converted.
#[extendr]
fn download(x: Value, positions: Value, bits: Value) -> Robj {
    respond(|| read(x, positions, bits.flag("bits")?))
}

fn read(x: Value, positions: Value, bits: bool) -> Result<Robj> {
    let (buffer, positions) = (
        handle::any_buffer(x, "x")?,
        positions.given().map(|i| i.source("i")).transpose()?,
    );
    settings::refresh()?;
    let ty = if bits {
        buffer.ty
    } else {
        buffer.ty.values_as()
    };
    let mut vector = NewVector::new(ty, positions.map_or(buffer.len, |positions| positions.len))?;
    match positions {
        Some(positions) => index::read(&buffer, &positions, &vector.sink()),
        None => View::whole(&buffer)?.download(&vector.sink()),
    }?;
    Ok(vector.into())
}

/// All elements, or NULL if there are attributes to restore.
#[extendr]
fn download_bare(x: Value) -> Robj {
    respond(|| {
        if handle::shape(x).is_null() {
            read(x, Value::null(), false)
        } else {
            Ok(Robj::default())
        }
    })
}

#[extendr]
fn assign(x: Value, positions: Value, value: Value) -> Robj {
    respond(|| {
        let (buffer, positions, values) = (
            handle::any_buffer(x, "x")?,
            positions.source("i")?,
            value.any_source("value")?,
        );
        if values.len != positions.len && values.len != 1 {
            return Err(Error::argument(format!(
                "`value` has {} elements, for {} places. Give one value, or one for each place.",
                values.len, positions.len
            )));
        }
        settings::refresh()?;
        view::check_fit("value", &values, buffer.ty)?;
        index::write(&buffer, &positions, &Operand::Host(values))
    })
}

/// An error unless `x` is a live buffer.
#[extendr]
fn buffer_check(x: Value, name: Value) -> Robj {
    respond(|| handle::any_buffer(x, name.text("name")?).map(drop))
}

/// Works on any object, alive or not, and touches no device.
#[extendr]
fn handle_info(x: Value) -> Robj {
    respond(|| {
        let object = handle::object(x);
        let device = object.as_ref().and_then(Object::device);
        let state = match (&object, device.map(|device| device.check())) {
            (None, _) => {
                if handle::is_handle(x) {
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
            Some(Object::Graph(graph)) => (None, Some(graph.nodes() as f64)),
            Some(Object::Instance(instance)) => (None, Some(instance.graph.nodes() as f64)),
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
    })
}

/// 0 for a restored buffer, so that whatever lists objects can ask.
#[extendr]
fn buffer_length(x: Value) -> Robj {
    respond(|| {
        Ok(match handle::object(x) {
            Some(Object::Buffer(buffer)) => buffer.len as f64,
            _ => 0.0,
        })
    })
}

#[extendr]
fn buffer_shape(x: Value) -> Robj {
    respond(|| {
        Ok(if handle::object(x).is_some() {
            handle::shape(x)
        } else {
            Value::null()
        })
    })
}

#[extendr]
fn buffer_set_shape(x: Value, shape: Value) -> Robj {
    respond(|| handle::any_buffer(x, "x").map(|_| handle::set_shape(x, shape)))
}

#[extendr]
fn cudaMemGetInfo() -> Robj {
    respond(|| {
        settings::refresh()?;
        let info = memory::info(&*current_device()?)?;
        Ok(list!(free = info.free as f64, total = info.total as f64))
    })
}

#[extendr]
fn memory_usage() -> Robj {
    respond(|| {
        let usage = session::find_open(current_ordinal()?)
            .map(|device| memory::usage(&device))
            .unwrap_or_default();
        Ok(list!(
            bytes = usage.bytes as f64,
            peak_bytes = usage.peak_bytes as f64,
            buffers = usage.buffers as f64,
            pinned_bytes = usage.pinned_bytes as f64,
            collections = usage.collections as f64,
            cached_bytes = usage.cached_bytes as f64
        ))
    })
}

/// Leaves R a piece of garbage, whose finalizer tells of its next collection.
fn watch_next_collection() {
    extern "C" fn finalize(_: SEXP) {
        let _ = catch_unwind(memory::release_to_host);
    }
    // SAFETY: R protects the pointer while it registers the finalizer, and nothing follows it.
    unsafe {
        let pointer = r::R_MakeExternalPtr(std::ptr::null_mut(), r::R_NilValue, r::R_NilValue);
        r::R_RegisterCFinalizerEx(pointer, Some(finalize), r::Rboolean::FALSE);
    }
}

#[extendr]
fn note_collection(full: Value, seconds: Value) -> Robj {
    respond(|| {
        collection::note(
            full.flag("full")?,
            Duration::from_secs_f64(seconds.number("seconds")?),
        );
        watch_next_collection();
        Ok(())
    })
}

#[extendr]
fn end_retries() -> Robj {
    respond(|| {
        collection::end_retries();
        Ok(())
    })
}

extendr_module! {
    mod memory;
    fn cudaMalloc;
    fn cudaMallocHost;
    fn buffer_new;
    fn type_name;
    fn cudaFree;
    fn cudaFreeHost;
    fn upload;
    fn download;
    fn download_bare;
    fn assign;
    fn buffer_check;
    fn handle_info;
    fn buffer_length;
    fn buffer_shape;
    fn buffer_set_shape;
    fn cudaMemGetInfo;
    fn memory_usage;
    fn note_collection;
    fn end_retries;
}
