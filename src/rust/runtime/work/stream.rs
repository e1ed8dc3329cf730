//! Streams as R sees them: their work may be captured instead of run, and may be timed.

use super::label::Label;
use super::{capture, profile};
use crate::backend::Op;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::queue::{Queue, SideStream};
use std::rc::Rc;

pub struct Stream(SideStream);

impl Stream {
    pub fn new(device: &Rc<Device>) -> Result<Rc<Self>> {
        SideStream::new(device).map(Self).map(Rc::new)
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
    if capture::is_open() && capture::admits(queue)? {
        unsafe { capture::record(queue, op, label, buffers) };
        return Ok(());
    }
    queue.enter()?;
    if let Label::Kernel(module) = &label {
        queue.device().note_launch(&module.name);
    }
    profile::around(queue, &label, || unsafe { queue.submit(op) })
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
