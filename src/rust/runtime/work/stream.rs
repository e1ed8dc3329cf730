//! Streams as R sees them: their work may be captured instead of run, and may be timed.

use super::label::Label;
use super::{capture, profile};
use crate::backend::{Handle, Op};
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::queue::{Queue, SideStream, StreamOptions};
use std::rc::Rc;

pub struct Stream(SideStream);

impl Stream {
    pub fn new(device: &Rc<Device>) -> Result<Rc<Self>> {
        Self::with_options(device, StreamOptions::default())
    }

    pub fn with_options(device: &Rc<Device>, options: StreamOptions) -> Result<Rc<Self>> {
        SideStream::new(device, options).map(Self).map(Rc::new)
    }

    pub fn queue(&self) -> Queue<'_> {
        self.0.queue()
    }

    pub fn device(&self) -> &Rc<Device> {
        self.queue().device()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        capture::forget_stream(self.queue());
    }
}

/// The stream that is being captured on `device`, if any, and otherwise its default stream.
pub fn current(device: &Rc<Device>) -> Queue<'_> {
    match capture::origin_on(device) {
        // SAFETY: a capture ends when its stream is dropped.
        Some(stream) => unsafe { Queue::from_handle(device, stream) },
        None => Queue::default_of(device),
    }
}

pub fn given_or_current<'a>(stream: Option<&'a Stream>, device: &'a Rc<Device>) -> Queue<'a> {
    stream.map_or_else(|| current(device), Stream::queue)
}

/// Queues `op`, or records it if `queue` is being captured.
///
/// # Safety
/// `op` meets the contract of `Backend`, given that `label` and `buffers` are kept alive.
pub unsafe fn enqueue(queue: Queue, op: Op, label: Label, buffers: &[&Rc<Buffer>]) -> Result<()> {
    unsafe { enqueue_after(Queue::enter, queue, op, label, buffers) }
}

/// The same with `enter` to put it in order with other streams.
///
/// # Safety
/// As for `enqueue`.
pub(super) unsafe fn enqueue_after<'a>(
    enter: impl FnOnce(Queue<'a>) -> Result<()>,
    queue: Queue<'a>,
    op: Op,
    label: Label,
    buffers: &[&Rc<Buffer>],
) -> Result<()> {
    if capture::is_open() && capture::admits(queue)? {
        unsafe { capture::record(queue, op, label, buffers) };
        return Ok(());
    }
    enter(queue)?;
    if let Label::Kernel(module) = &label {
        queue.device().note_launch(&module.name);
    }
    profile::around(queue, &label, || unsafe { queue.submit(op) })
}

/// A stream in which another package's code can work on the device's buffers. The CPU device has
/// none to give, so it finishes its work instead, and gives 0.
pub fn lend(device: &Rc<Device>) -> Result<Handle> {
    capture::forbid_on(device, "The work of another package's compiled code")?;
    if device.is_cpu() {
        return device.finish().map(|()| 0);
    }
    Queue::lend_default(device)
}

pub fn synchronize(queue: Queue) -> Result<()> {
    capture::forbid_in(queue, "Waiting for a stream")?;
    queue.wait()
}

pub fn is_done(queue: Queue) -> Result<bool> {
    capture::forbid_in(queue, "Querying a stream")?;
    queue.is_done()
}

pub fn synchronize_all(device: &Device) -> Result<()> {
    capture::forbid_on(device, "Waiting for the device")?;
    device.finish()
}
