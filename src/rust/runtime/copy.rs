//! Copies and fills, always within bounds.

use super::buffer::Buffer;
use super::device::Device;
use super::stream::{Label, Queue};
use super::{capture, profile};
use crate::backend::host::{Plain, Sink, Source};
use crate::backend::{Activity, Address, Backend, Handle, Op, process};
use crate::element::Type;
use crate::error::{Error, Result, format_number};
use crate::notice;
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
    Err(Error::argument(format!(
        "Element {} of `{name}` is {}, which type \"{}\" cannot hold exactly. Convert it in R first, or use another type.",
        index + 1,
        format_number(source.get(index)),
        ty.name()
    )))
}

/// A part of a buffer, seen as elements of type `ty`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub buffer: &'a Rc<Buffer>,
    pub ty: Type,
    pub len: usize,
    address: Address,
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
        let start = buffer.address()?;
        within(name, buffer.bytes() / ty.size(), offset, len)?;
        Ok(Self {
            buffer,
            ty,
            len,
            address: start + (offset * ty.size()) as u64,
        })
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
            address: self.address + range.start as u64,
            ..*self
        }
    }

    /// Runs a transfer to or from R's memory, after all earlier work on the device.
    fn exchange(
        &self,
        activity: Activity,
        run: impl FnOnce(&dyn Backend, Handle) -> Result<()>,
    ) -> Result<()> {
        // R's finalizers may have run since the view was made, when a vector was allocated.
        self.buffer.address()?;
        let device = self.device();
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
            let stream = device.join_all()?;
            device.busy.set(true);
            device.call(|backend| run(backend, stream))
        })
    }

    /// Writes `source`, which must be as long as the view. Values are converted without a check.
    pub fn upload(&self, source: &Source) -> Result<()> {
        assert_eq!(source.len, self.len);
        self.exchange(Activity::Upload, |backend, stream| {
            backend.upload(stream, self.address, self.ty, source)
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
        self.exchange(Activity::Download, |backend, stream| {
            backend.download(stream, self.address, self.ty, sink)
        })?;
        if self.len > 0 {
            self.device().note_idle();
        }
        if sink.was_rounded() {
            notice::warn(
                "Some \"int64\" values are past 2^53, and were rounded to doubles. To keep them, copy into a bit64::integer64 vector.",
            );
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
        self.exchange(activity, |backend, stream| {
            backend.plain_copy(stream, self.address, host)
        })
    }

    /// Queues the setting of every byte.
    pub fn fill(&self, queue: Queue, value: u8) -> Result<()> {
        let bytes = self.bytes();
        if bytes == 0 {
            return Ok(());
        }
        queue.enqueue(
            Op::Fill {
                dst: self.address,
                value,
                bytes,
            },
            Label::Transfer(Activity::Fill, bytes),
            &[self.buffer],
        )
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
        if Rc::ptr_eq(self.buffer, src.buffer) && self.address.abs_diff(src.address) < bytes as u64
        {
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
            dst: self.address,
            src: src.address,
            bytes,
        };
        queue.enqueue(
            op,
            Label::Transfer(activity, bytes),
            &[self.buffer, src.buffer],
        )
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
            let queue = Queue::new(self.device(), None);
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
