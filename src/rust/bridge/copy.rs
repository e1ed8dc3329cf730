//! `cudaMemcpy()`, `cudaMemset()` and their asynchronous forms.

use super::settings;
use super::value::Value;
use super::vector::NewVector;
use crate::backend::Activity;
use crate::backend::host::{Plain, Sink, Source};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::notice;
use crate::runtime::buffer::Buffer;
use crate::runtime::copy::{View, check_fit, direction, within};
use crate::runtime::map::Operand;
use crate::runtime::stream::{Queue, Stream};
use extendr_api::Robj;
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
        .map(|kind| kind.choice("kind", &KINDS, 3))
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

/// The `size` that was given, if it is not every buffer's own: then bytes move as they are.
fn foreign_size(size: Value, buffers: &[Option<&Rc<Buffer>>]) -> Result<Option<Type>> {
    let Some(size) = size
        .given()
        .map(|size| size.element_type("size"))
        .transpose()?
    else {
        return Ok(None);
    };
    let other = buffers.iter().flatten().find(|buffer| buffer.ty != size);
    Ok(other.map(|buffer| {
        notice::warn(format!(
            "`size` is \"{}\", but the buffer is \"{}\", so bytes were treated as C would treat them, with no conversion.",
            size.name(),
            buffer.ty.name()
        ));
        size
    }))
}

/// The queue for work on `buffer`.
fn queue_for<'a>(buffer: &'a Buffer, stream: Option<&Stream>) -> Result<Queue<'a>> {
    settings::device_of(
        [("dst", &buffer.device)]
            .into_iter()
            .chain(stream.map(|stream| ("stream", stream.device()))),
    )?;
    Ok(Queue::new(&buffer.device, stream))
}

/// Which elements move.
struct Extent {
    /// Set when both ends are read as this type, whatever they hold.
    foreign: Option<Type>,
    count: usize,
    dst_offset: usize,
    src_offset: usize,
}

impl Extent {
    fn view<'a>(&self, name: &str, buffer: &'a Rc<Buffer>, offset: usize) -> Result<View<'a>> {
        View::new(
            name,
            buffer,
            self.foreign.unwrap_or(buffer.ty),
            offset,
            self.count,
        )
    }
}

/// `extent` is `list(count, size, kind, dst_offset, src_offset)`, or NULL for their defaults.
/// `stream` is `list(stream)`, or NULL for a copy that is complete on return. A vector at the
/// address `unshared` is written in place; for any other, this gives a filled copy.
pub fn copy(
    dst: Value,
    src: Value,
    extent: Value,
    stream: Value,
    unshared: Value,
) -> Result<Option<Robj>> {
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
    let (to, from) = (dst.operand("dst")?, src.operand("src")?);
    let waits = stream.items().len() == 0;
    let stream = stream
        .items()
        .next()
        .map_or(Ok(None), |stream| stream.optional_stream("stream"))?;
    let foreign = foreign_size(size, &[to.buffer(), from.buffer()])?;
    let (dst_offset, src_offset) = (
        offset(dst_offset, "dst_offset")?,
        offset(src_offset, "src_offset")?,
    );
    let available = foreign.map_or(from.len(), |ty| from.len() * from.ty().size() / ty.size());
    let count = count
        .given()
        .map_or(Ok(available.saturating_sub(src_offset)), |count| {
            count.count("count")
        })?;
    let extent = Extent {
        foreign,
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
        (Operand::Buffer(to), Operand::Buffer(from)) => {
            between_buffers(to, from, &extent, stream.as_deref(), waits).map(|()| None)
        }
        (Operand::Buffer(to), Operand::Host(from)) => from_vector(to, from, &extent).map(|()| None),
        (Operand::Host(old), Operand::Buffer(from)) => into_vector(
            dst,
            old,
            from,
            &extent,
            unshared.as_number() == Some(dst.0 as usize as f64),
        ),
        _ => Err(Error::argument(
            "Neither `dst` nor `src` is a buffer. To copy between R vectors, use `[<-`.",
        )),
    }
}

fn between_buffers(
    to: &Rc<Buffer>,
    from: &Rc<Buffer>,
    extent: &Extent,
    stream: Option<&Stream>,
    waits: bool,
) -> Result<()> {
    let (dst, src) = (
        extent.view("dst", to, extent.dst_offset)?,
        extent.view("src", from, extent.src_offset)?,
    );
    if dst.ty != src.ty {
        return Err(Error::argument(format!(
            "`dst` is \"{}\" and `src` is \"{}\". Use buffers of one type, or give `size` to copy bytes.",
            to.ty.name(),
            from.ty.name()
        )));
    }
    let same_device = Rc::ptr_eq(&to.device, &from.device);
    let queue = queue_for(to, stream.filter(|_| same_device))?;
    dst.copy_from(&src, queue)?;
    if !waits || queue.is_captured() {
        return Ok(());
    }
    // The copy is queued, so the call must not be made again. R sees a Ctrl-C straight afterwards.
    queue.synchronize().or_else(Error::unless_interrupt)
}

fn from_vector(to: &Rc<Buffer>, from: &Source, extent: &Extent) -> Result<()> {
    let dst = extent.view("dst", to, extent.dst_offset)?;
    let Some(ty) = extent.foreign else {
        let part = from.slice(within("src", from.len, extent.src_offset, extent.count)?);
        check_fit("src", &part, dst.ty)?;
        return dst.upload(&part);
    };
    let range = within(
        "src",
        from.len * from.ty.size() / ty.size(),
        extent.src_offset,
        extent.count,
    )?;
    dst.upload_bytes(from, range.start * ty.size())
}

fn into_vector(
    dst: Value,
    old: &Source,
    from: &Rc<Buffer>,
    extent: &Extent,
    in_place: bool,
) -> Result<Option<Robj>> {
    let src = extent.view("src", from, extent.src_offset)?;
    let ty = extent.foreign.unwrap_or(old.ty);
    let keeps_values = src.ty.always_fits(ty)
        || matches!(
            (src.ty, ty),
            (Type::Int64, Type::Double) | (Type::Double, Type::Float)
        );
    if !keeps_values {
        return Err(Error::argument(format!(
            "`dst` is of type \"{}\", which cannot hold the values of a \"{}\" buffer. Use a vector that can, or to_host().",
            ty.name(),
            src.ty.name()
        )));
    }
    let range = within(
        "dst",
        old.len * old.ty.size() / ty.size(),
        extent.dst_offset,
        extent.count,
    )?;
    let range = range.start * ty.size()..range.end * ty.size();
    let vector = dst.storage().map_or(dst, |(vector, _)| vector);
    if in_place {
        // SAFETY: R has found that the vector is neither shared nor ALTREP, and `old` is not read.
        src.download(&Sink::new(
            ty,
            &mut unsafe { vector.bytes_mut(old.ty) }[range],
        ))?;
        return Ok(None);
    }
    let mut fresh = NewVector::new(old.ty, old.len)?;
    if range.len() < fresh.bytes().len() {
        fresh.sink().fill(old)?;
    }
    src.download(&Sink::new(ty, &mut fresh.bytes()[range]))?;
    fresh.copy_attributes(vector);
    Ok(Some(fresh.finish()))
}

pub fn fill(dev_ptr: Value, value: Value, count: Value, size: Value, stream: Value) -> Result<()> {
    let (buffer, stream) = (
        dev_ptr.buffer("dev_ptr")?,
        stream.optional_stream("stream")?,
    );
    let number = value
        .source("value")
        .ok()
        .filter(|source| source.len == 1)
        .map(|source| source.get(0));
    let whole = number.filter(|&number| Type::Int.holds(number) && !number.is_nan());
    let number = whole.ok_or_else(|| value.refuse("value", "a byte, from 0 to 255"))? as i32;
    if !(-128..=255).contains(&number) {
        notice::warn(format!(
            "cudaMemset() sets bytes, so {number} acts as {}. To set elements, use `x[] <- value`.",
            number as u8
        ));
    }
    if buffer.ty == Type::Logical && number as u8 != 0 {
        notice::warn("Only bytes of 0 make valid logicals. To set elements, use `x[] <- TRUE`.");
    }
    let ty = foreign_size(size, &[Some(&buffer)])?.unwrap_or(buffer.ty);
    let count = count
        .given()
        .map_or(Ok(buffer.bytes() / ty.size()), |count| count.count("count"))?;
    settings::refresh()?;
    View::new("dev_ptr", &buffer, ty, 0, count)?
        .fill(queue_for(&buffer, stream.as_deref())?, number as u8)
}

/// The driver's own copy between a whole buffer and `vector`, which a download overwrites.
pub fn plain_copy(buffer: Value, vector: Value, upload: Value) -> Result<()> {
    let (buffer, source) = (buffer.buffer("buffer")?, vector.source("vector")?);
    let data = source
        .bytes()
        .ok_or_else(|| Error::internal("a plain copy needs stored values"))?;
    // SAFETY: the benchmark made this vector for the purpose, and shows it to nobody.
    let host = if upload.flag("upload")? {
        Plain::From(data)
    } else {
        Plain::Into(unsafe { vector.bytes_mut(source.ty) })
    };
    View::whole(&buffer)?.plain_copy(host)
}
