//! A part of a buffer, and the copies and fills that stay within it.
//!
//! SAFETY, throughout: a view is made only in bounds, and `address` checks that it is still live.

use super::label::Label;
use super::{capture, profile, stream};
use crate::backend::host::{Plain, Sink, Source};
use crate::backend::{Activity, Address, Backend, Handle, Op, process};
use crate::element::Type;
use crate::error::{Error, Result, format_number};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::queue::Queue;
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

/// The most of a copy that the host holds at a time, where it must hold any.
const BOUNCE_BYTES: usize = 32 << 20;
/// What passes between two GPUs before Ctrl-C is looked for.
const PEER_BYTES: usize = 1 << 30;

/// Elements `offset..offset + count` of something that has `len` of them.
pub fn within(name: &str, len: usize, offset: usize, count: usize) -> Result<Range<usize>> {
    if offset + count > len {
        let skipping = if offset > 0 {
            format!(" after an offset of {offset}")
        } else {
            String::new()
        };
        return Err(Error::argument(format!(
            "`{name}` has room for {len} elements, but the call needs {count}{skipping}. Lower `count`, or use a longer `{name}`."
        )));
    }
    Ok(offset..offset + count)
}

/// Refuses values that would change on becoming `ty`.
pub fn check_fit(name: &str, source: &Source, ty: Type) -> Result<()> {
    let Some(index) = source.first_misfit(ty)? else {
        return Ok(());
    };
    let value = match source.ty {
        Type::Complex => "a complex number".into(),
        _ => format_number(source.get(index)),
    };
    Err(Error::argument(format!(
        "Element {} of `{name}` is {value}, which type \"{}\" cannot hold exactly. Convert it in R first, or use another type.",
        index + 1,
        ty.name()
    )))
}

/// A part of a buffer, seen as elements of type `ty`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    buffer: &'a Rc<Buffer>,
    ty: Type,
    len: usize,
    /// In bytes.
    offset: usize,
}

impl<'a> View<'a> {
    pub fn whole(buffer: &'a Rc<Buffer>) -> Result<Self> {
        Self::new("x", buffer, buffer.ty, 0, buffer.len)
    }

    pub fn new(
        name: &str,
        buffer: &'a Rc<Buffer>,
        ty: Type,
        offset: usize,
        len: usize,
    ) -> Result<Self> {
        buffer.address()?;
        within(name, buffer.bytes() / ty.size(), offset, len)?;
        Ok(Self {
            buffer,
            ty,
            len,
            offset: offset * ty.size(),
        })
    }

    pub fn buffer(&self) -> &'a Rc<Buffer> {
        self.buffer
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    /// R's finalizers may have freed the buffer since the view was made.
    pub fn address(&self) -> Result<Address> {
        Ok(self.buffer.address()? + self.offset as Address)
    }

    fn bytes(&self) -> usize {
        self.len * self.ty.size()
    }

    fn device(&self) -> &'a Rc<Device> {
        &self.buffer.device
    }

    fn byte_range(&self, range: Range<usize>) -> Self {
        Self {
            ty: Type::Raw,
            len: range.len(),
            offset: self.offset + range.start,
            ..*self
        }
    }

    /// Runs a transfer to or from R's memory, after all earlier work on the device.
    fn exchange(
        &self,
        activity: Activity,
        run: impl FnOnce(&dyn Backend, Handle, Address) -> Result<()>,
    ) -> Result<()> {
        let (device, address) = (self.device(), self.address()?);
        capture::forbid_on(
            device,
            "A copy to or from an R vector (unlike one from cudaMallocHost())",
        )?;
        if self.len == 0 {
            return Ok(());
        }
        let activity = if self.buffer.is_pinned() {
            Activity::HostCopy
        } else {
            activity
        };
        profile::transfer(device, activity, self.bytes(), || {
            let stream = device.join_streams()?;
            device.note_busy();
            device.call(|backend| run(backend, stream, address))
        })
    }

    /// Writes `source`, which must be as long as the view. Values are converted without a check.
    pub fn upload(&self, source: &Source) -> Result<()> {
        assert_eq!(source.len, self.len);
        self.exchange(Activity::Upload, |backend, stream, address| unsafe {
            backend.upload(stream, address, self.ty, source)
        })?;
        // A small upload may return before it has landed, which later work on the card waits for.
        if self.buffer.is_pinned() {
            self.device().finish()
        } else {
            Ok(())
        }
    }

    /// Writes the bytes of `source` from `offset` on, whatever their type.
    pub fn upload_bytes(&self, source: &Source, offset: usize) -> Result<()> {
        let size = source.ty.size();
        self.pieces(BOUNCE_BYTES).try_for_each(|piece| {
            let (start, end) = (offset + piece.start, offset + piece.end);
            let part = source.slice(start / size..end.div_ceil(size));
            let bytes = part
                .bytes()
                .map_or_else(|| Cow::Owned(part.to_vec(part.ty)), Cow::Borrowed);
            let bytes = &bytes[start % size..][..piece.len()];
            self.byte_range(piece)
                .upload(&Source::new(Type::Raw, bytes))
        })
    }

    fn pieces(&self, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let bytes = self.bytes();
        (0..bytes)
            .step_by(most)
            .map(move |start| start..(start + most).min(bytes))
    }

    /// Fills `sink`, which must be as long as the view.
    pub fn download(&self, sink: &Sink) -> Result<()> {
        assert_eq!(sink.len, self.len);
        self.exchange(Activity::Download, |backend, stream, address| unsafe {
            backend.download(stream, address, self.ty, sink)
        })?;
        if self.len > 0 {
            self.device().note_idle();
        }
        if sink.was_rounded() {
            return Err(Error::argument(
                "Some \"int64\" values are past 2^53, and doubles would round them. Copy into a bit64::integer64 vector, or a raw one.",
            ));
        }
        Ok(())
    }

    pub fn to_vec(self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.bytes()];
        self.download(&Sink::new(self.ty, &mut bytes))?;
        Ok(bytes)
    }

    /// The driver's own copy, to or from as many bytes as the view has.
    pub fn plain_copy(&self, host: Plain) -> Result<()> {
        let (activity, bytes) = match &host {
            Plain::From(data) => (Activity::Upload, data.len()),
            Plain::Into(data) => (Activity::Download, data.len()),
        };
        assert_eq!(bytes, self.bytes());
        self.exchange(activity, |backend, stream, address| unsafe {
            backend.plain_copy(stream, address, host)
        })
    }

    /// Queues the setting of every byte.
    pub fn fill(&self, queue: Queue, value: u8) -> Result<()> {
        let bytes = self.bytes();
        if bytes == 0 {
            return Ok(());
        }
        assert!(Rc::ptr_eq(queue.device(), self.device()));
        let (dst, label) = (self.address()?, Label::Transfer(Activity::Fill, bytes));
        unsafe { stream::enqueue(queue, Op::Fill { dst, value, bytes }, label, &[self.buffer]) }
    }

    /// Copies the same number of bytes from `src`. On one device this is queued; between two it is
    /// complete on return.
    pub fn copy_from(&self, src: &View, queue: Queue) -> Result<()> {
        let bytes = self.bytes();
        assert_eq!(bytes, src.bytes());
        if bytes == 0 {
            return Ok(());
        }
        if !Rc::ptr_eq(self.device(), src.device()) {
            return self.copy_across(src);
        }
        if self.address()?.abs_diff(src.address()?) < bytes as Address {
            // The driver leaves an overlapping copy undefined.
            let between = Buffer::pooled(self.device(), Type::Raw, bytes)?;
            let between = View::whole(&between)?;
            between.copy_from(src, queue)?;
            return self.copy_from(&between, queue);
        }
        self.enqueue_copy(src, queue)
    }

    fn enqueue_copy(&self, src: &View, queue: Queue) -> Result<()> {
        let (bytes, activity) = (
            self.bytes(),
            direction(src.buffer.is_pinned(), self.buffer.is_pinned()),
        );
        let op = Op::Copy {
            dst: self.address()?,
            src: src.address()?,
            bytes,
        };
        assert!(Rc::ptr_eq(queue.device(), self.device()));
        let label = Label::Transfer(activity, bytes);
        unsafe { stream::enqueue(queue, op, label, &[self.buffer, src.buffer]) }
    }

    fn copy_across(&self, src: &View) -> Result<()> {
        let devices = [self.device(), src.device()];
        devices
            .iter()
            .try_for_each(|device| capture::forbid_on(device, "A copy between two devices"))?;
        if devices.iter().any(|device| device.is_cpu()) {
            return self.pieces(BOUNCE_BYTES).try_for_each(|piece| {
                let bytes = src.byte_range(piece.clone()).to_vec()?;
                self.byte_range(piece)
                    .upload(&Source::new(Type::Raw, &bytes))
            });
        }
        devices.iter().try_for_each(|device| device.finish())?;
        // The source's device knows nothing of the copy, so none of it may be left pending.
        self.pieces(PEER_BYTES).try_for_each(|piece| {
            process::check_interrupt()?;
            let queue = stream::current(self.device());
            self.byte_range(piece.clone())
                .enqueue_copy(&src.byte_range(piece), queue)?;
            let was_interruptible = process::set_interruptible(false);
            let outcome = self.device().finish();
            process::set_interruptible(was_interruptible);
            outcome
        })
    }
}

pub fn direction(from_host: bool, to_host: bool) -> Activity {
    match (from_host, to_host) {
        (true, true) => Activity::HostCopy,
        (true, false) => Activity::Upload,
        (false, true) => Activity::Download,
        (false, false) => Activity::DeviceCopy,
    }
}

/// A new buffer with the values of `source`, converted without a check.
pub fn to_device(device: &Rc<Device>, source: &Source, ty: Type) -> Result<Rc<Buffer>> {
    let buffer = Buffer::pooled(device, ty, source.len)?;
    View::whole(&buffer)?.upload(source)?;
    Ok(buffer)
}

/// The buffer, or a copy if it starts where cur's own kernels cannot load many elements at a time.
/// Only a part of another buffer and a module's variable can.
pub fn aligned(buffer: Rc<Buffer>) -> Result<Rc<Buffer>> {
    const WIDEST_LOAD: Address = 32;
    if buffer.owns_memory() || buffer.address()? % WIDEST_LOAD == 0 {
        return Ok(buffer);
    }
    let copy = Buffer::pooled(&buffer.device, buffer.ty, buffer.len)?;
    View::whole(&copy)?.copy_from(&View::whole(&buffer)?, stream::current(&buffer.device))?;
    Ok(copy)
}
