//! `cudaMemcpy()`, `cudaMemset()` and their asynchronous forms.

use super::r_vector::{NewVector, bytes_mut};
use super::respond::respond;
use super::settings;
use super::value::Value;
use super::{device_vector, handle};
use crate::backend::Activity;
use crate::backend::host::{Sink, Source};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::vector::evaluate;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::copy::{Extent, check_stream};
use crate::runtime::work::operand::Operand;
use crate::runtime::work::stream;
use crate::runtime::work::view::{View, direction};
use extendr_api::{Robj, extendr, extendr_module};
use std::rc::Rc;

const KINDS: [&str; 5] = [
    "hosttodevice",
    "devicetohost",
    "devicetodevice",
    "hosttohost",
    "default",
];
const DIRECTIONS: [Activity; 4] = [
    Activity::Upload,
    Activity::Download,
    Activity::DeviceCopy,
    Activity::HostCopy,
];

fn check_kind(kind: Value, dst: &Operand, src: &Operand) -> Result<()> {
    let on_host = |end: &Operand| end.buffer().is_none_or(|buffer| buffer.is_pinned());
    let implied = DIRECTIONS
        .iter()
        .position(|&other| other == direction(on_host(src), on_host(dst)))
        .unwrap_or_default();
    match kind
        .given()
        .map(|kind| kind.choice_after("cudaMemcpy", "kind", &KINDS, 3))
        .transpose()?
    {
        Some(stated) if stated != implied && stated < DIRECTIONS.len() => {
            Err(Error::argument(format!(
                "`kind` is \"{}\", but these arguments make the copy \"{}\". The destination comes first; `kind` may be left out.",
                KINDS[stated], KINDS[implied]
            )))
        }
        _ => Ok(()),
    }
}

/// The `size` that was given, if it is not every buffer's own: then bytes move as they are. Only
/// raw bytes may stand for another type.
fn foreign_size(size: Value, buffers: &[Option<&Rc<Buffer>>]) -> Result<Option<Type>> {
    let Some(size) = size
        .given()
        .map(|size| size.element_type("size"))
        .transpose()?
    else {
        return Ok(None);
    };
    let others = || buffers.iter().flatten().filter(|buffer| buffer.ty != size);
    match others().find(|buffer| size != Type::Raw && buffer.ty != Type::Raw) {
        Some(buffer) => Err(Error::argument(format!(
            "`size` is \"{}\", but the buffer is \"{}\". Leave `size` out, or make it \"raw\" to count and move bytes.",
            size.name(),
            buffer.ty.name()
        ))),
        None => Ok(others().next().map(|_| size)),
    }
}

/// A device vector is copied from where it is, unless its values must be converted on the host.
fn source<'a>(src: Value<'a>, dst: &Operand) -> Result<Operand<'a>> {
    match device_vector::from_r(src)? {
        Some(vector) if dst.buffer().is_none_or(|dst| dst.ty == vector.ty) => {
            evaluate::store(&vector).map(Operand::Buffer)
        }
        _ => handle::any_operand(src, "src"),
    }
}

/// `extent` is `list(count, size, kind, dst_offset, src_offset)`, or NULL for their defaults.
/// `stream` is `list(stream)`, or NULL for a copy that is complete on return. A vector at the
/// address `unshared` is written in place; for any other, this gives a filled copy.
#[extendr]
fn cudaMemcpy(dst: Value, src: Value, extent: Value, stream: Value, unshared: Value) -> Robj {
    respond(|| {
        let mut parts = extent.items();
        let [count, size, kind, dst_offset, src_offset] =
            std::array::from_fn(|_| parts.next().unwrap_or(Value::null()));
        let offset = |value: Value, name| {
            if extent.is_null() {
                Ok(0)
            } else {
                value.count(name)
            }
        };
        let to = handle::any_operand(dst, "dst")?;
        let from = source(src, &to)?;
        let waits = stream.items().len() == 0;
        let stream = stream
            .items()
            .next()
            .map_or(Ok(None), |stream| handle::optional_stream(stream, "stream"))?;
        let read_as = foreign_size(size, &[to.buffer(), from.buffer()])?;
        let (dst_offset, src_offset) = (
            offset(dst_offset, "dst_offset")?,
            offset(src_offset, "src_offset")?,
        );
        let available = read_as.map_or(from.len(), |ty| from.len() * from.ty().size() / ty.size());
        let count = count
            .given()
            .map_or(Ok(available.saturating_sub(src_offset)), |count| {
                count.count("count")
            })?;
        let extent = Extent {
            read_as,
            count,
            dst_offset,
            src_offset,
        };
        if to.buffer().or(from.buffer()).is_some() {
            check_kind(kind, &to, &from)?;
        }
        // Reading the settings would be a good part of a small copy, which none of them affects.
        if count > 4096 {
            settings::refresh()?;
        }
        match (&to, &from) {
            (Operand::Buffer(to), Operand::Buffer(from)) => extent
                .between_buffers(to, from, stream.as_deref(), waits)
                .map(Robj::from),
            (Operand::Buffer(to), Operand::Host(from)) => extent.upload(to, from).map(Robj::from),
            (Operand::Host(old), Operand::Buffer(from)) => {
                let in_place = unshared.as_number() == Some(dst.sexp() as usize as f64);
                download(dst, old, from, &extent, in_place)
            }
            _ => Err(Error::argument(
                "Neither `dst` nor `src` is a buffer. To copy between R vectors, use `[<-`.",
            )),
        }
    })
}

/// NULL if `dst`, whose elements are `old`, was written in place, and otherwise a filled copy.
fn download(
    dst: Value,
    old: &Source,
    from: &Rc<Buffer>,
    extent: &Extent,
    in_place: bool,
) -> Result<Robj> {
    let (landing, src) = extent.download_ends(old, from)?;
    if in_place {
        // SAFETY: R has found that the vector is neither shared nor ALTREP, and `old` is not read.
        let bytes = &mut unsafe { bytes_mut(dst) }[landing.bytes];
        return src.download(&Sink::new(landing.ty, bytes)).map(Robj::from);
    }
    let mut fresh = NewVector::new(old.ty, old.len)?;
    if landing.bytes.len() < fresh.bytes().len() {
        fresh.sink().fill(old)?;
    }
    src.download(&Sink::new(landing.ty, &mut fresh.bytes()[landing.bytes]))?;
    fresh.copy_attributes(dst.storage().map_or(dst, |(vector, _)| vector));
    Ok(fresh.into())
}

#[extendr]
fn cudaMemset(dev_ptr: Value, value: Value, count: Value, size: Value, stream: Value) -> Robj {
    respond(|| {
        let (buffer, stream) = (
            handle::any_buffer(dev_ptr, "dev_ptr")?,
            handle::optional_stream(stream, "stream")?,
        );
        let number = value
            .source("value")
            .ok()
            .filter(|source| source.len == 1)
            .map(|source| source.get(0));
        let whole = number.filter(|&number| Type::Int.holds(number) && !number.is_nan());
        let number = whole.ok_or_else(|| value.refuse("value", "a byte, from 0 to 255"))? as i32;
        if !(-128..=255).contains(&number) {
            return Err(Error::argument(format!(
                "cudaMemset() sets bytes, and {number} is not one. To set elements, use `x[] <- value`."
            )));
        }
        if buffer.ty == Type::Logical && number != 0 {
            return Err(Error::argument(
                "Only bytes of 0 make valid logicals. To set elements, use `x[] <- TRUE`.",
            ));
        }
        let ty = foreign_size(size, &[Some(&buffer)])?.unwrap_or(buffer.ty);
        let count = count
            .given()
            .map_or(Ok(buffer.bytes() / ty.size()), |count| count.count("count"))?;
        settings::refresh()?;
        let view = View::new("dev_ptr", &buffer, ty, 0, count)?;
        check_stream(&buffer, stream.as_deref())?;
        view.fill(
            stream::given_or_current(stream.as_deref(), &buffer.device),
            number as u8,
        )
    })
}

extendr_module! {
    mod copy;
    fn cudaMemcpy;
    fn cudaMemset;
}
