//! A stream as the target of an operation. Captures and profiles are added by `work::stream`.

use super::device::Device;
use super::owned::Owned;
use crate::backend::{Handle, Marker, Op, Resource};
use crate::error::Result;
use std::rc::Rc;

/// A stream other than the default.
pub struct SideStream(Owned);

#[derive(Clone, Copy, Default)]
pub struct StreamOptions {
    pub non_blocking: bool,
    /// A lower number is more urgent.
    pub priority: i32,
}

impl SideStream {
    pub fn new(device: &Rc<Device>, options: StreamOptions) -> Result<Self> {
        let stream =
            device.call(|backend| backend.create_stream_with_priority(options.priority))?;
        device.order.borrow_mut().add(stream, options.non_blocking);
        // SAFETY: it has just been made.
        Ok(Self(unsafe {
            Owned::adopt(device, Resource::Stream, stream)
        }))
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue {
            device: self.0.device(),
            stream: self.0.handle(),
        }
    }
}

impl Drop for SideStream {
    /// Its work goes on, and the default stream takes over waiting for it.
    fn drop(&mut self) {
        let device = self.0.device();
        let _ = device.join_streams();
        device.order.borrow_mut().remove(self.0.handle());
    }
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    device: &'a Rc<Device>,
    stream: Handle,
}

impl<'a> Queue<'a> {
    pub fn default_of(device: &'a Rc<Device>) -> Self {
        let stream = device.order.borrow().default;
        Self { device, stream }
    }

    /// # Safety
    /// `stream` is one of the device's, and outlives the queue.
    pub unsafe fn from_handle(device: &'a Rc<Device>, stream: Handle) -> Self {
        Self { device, stream }
    }

    pub fn device(self) -> &'a Rc<Device> {
        self.device
    }

    pub fn handle(self) -> Handle {
        self.stream
    }

    /// 0 for the default stream, and from 1 for the others.
    pub fn number(self) -> usize {
        self.device.order.borrow().number(self.stream)
    }

    /// Orders what comes next in this stream after what it must follow. Call it before `submit`.
    pub fn enter(self) -> Result<()> {
        self.device.note_busy();
        let order = &mut *self.device.order.borrow_mut();
        // SAFETY: the order is this device's own.
        self.device
            .call(|backend| unsafe { order.enter(backend, self.stream) })
    }

    /// The same for a user's kernel.
    pub fn enter_for_launch(self) -> Result<()> {
        self.device.note_busy();
        let order = &mut *self.device.order.borrow_mut();
        // SAFETY: the order is this device's own.
        self.device
            .call(|backend| unsafe { order.enter_for_launch(backend, self.stream) })
    }

    /// The default stream, ready for work that another library queues.
    pub fn lend_default(device: &'a Rc<Device>) -> Result<Handle> {
        let queue = Self::default_of(device);
        queue.enter()?;
        // SAFETY: the order is this device's own.
        device.call(|backend| unsafe { device.order.borrow().touch_default(backend) })?;
        Ok(queue.stream)
    }

    /// # Safety
    /// `op` meets the contract of `Backend`.
    pub unsafe fn submit(self, op: Op) -> Result<()> {
        self.device
            .call(|backend| unsafe { backend.submit(self.stream, op) })
    }

    pub fn wait(self) -> Result<()> {
        if self.number() == 0 {
            return self.device.finish();
        }
        // SAFETY: a queue's stream is alive.
        self.device
            .call(|backend| unsafe { backend.wait(Marker::Stream(self.stream)) })
    }

    pub fn is_done(self) -> Result<bool> {
        if self.number() == 0 {
            self.device.join_streams()?;
        }
        // SAFETY: a queue's stream is alive.
        unsafe { self.device.poll(Marker::Stream(self.stream)) }
    }
}
