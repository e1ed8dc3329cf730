//! Streams, and the order between them.
//!
//! As in CUDA, the default stream waits for all others and they wait for it, while the others are
//! independent of each other. cur keeps that rule itself, on a stream of its own, because the
//! driver's default stream would also wait for other libraries' work.

use super::buffer::Buffer;
use super::device::{Device, Owned};
use super::kernel::Module;
use super::{capture, profile};
use crate::backend::{Activity, Backend, Handle, Marker, Op, Resource};
use crate::error::Result;
use std::cell::RefCell;
use std::rc::Rc;

pub struct Stream(pub(super) Owned);

/// What a stream other than the default has yet to wait for, or to be waited for.
struct Side {
    stream: Handle,
    /// It has work that the default stream has not waited for.
    ahead: bool,
    /// The default stream has work that it has not waited for.
    behind: bool,
}

pub struct Order {
    default: Handle,
    /// Carries each wait between the default stream and another.
    event: Handle,
    sides: RefCell<Vec<Side>>,
}

impl Order {
    pub(super) fn new(default: Handle, event: Handle) -> Self {
        Self {
            default,
            event,
            sides: RefCell::default(),
        }
    }

    pub(super) fn all(&self) -> Vec<Handle> {
        self.sides
            .borrow()
            .iter()
            .map(|side| side.stream)
            .chain([self.default])
            .collect()
    }

    fn make_wait(&self, backend: &dyn Backend, waiter: Handle, other: Handle) -> Result<()> {
        backend.submit(other, Op::Record(self.event))?;
        backend.submit(waiter, Op::Await(self.event))
    }
}

/// What an operation is, for profiles and for a fault's message.
#[derive(Clone)]
pub enum Label {
    Kernel(Rc<Module>),
    Transfer(Activity, usize),
}

impl Stream {
    pub fn new(device: &Rc<Device>) -> Result<Rc<Self>> {
        let stream = device.create(Resource::Stream, |backend| backend.create_stream())?;
        device.order.sides.borrow_mut().push(Side {
            stream: stream.handle,
            ahead: false,
            behind: true,
        });
        Ok(Rc::new(Self(stream)))
    }

    pub fn device(&self) -> &Rc<Device> {
        &self.0.device
    }
}

impl Drop for Stream {
    /// Its work goes on, and the default stream takes over waiting for it.
    fn drop(&mut self) {
        let (device, stream) = (self.device(), self.0.handle);
        capture::abandon_from(device, stream);
        let _ = device.join_all();
        device
            .order
            .sides
            .borrow_mut()
            .retain(|side| side.stream != stream);
    }
}

/// A stream as the target of an operation.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub device: &'a Rc<Device>,
    pub(super) stream: Handle,
}

impl<'a> Queue<'a> {
    /// `stream`, which must be on `device`, or else the current stream: the one being captured, if
    /// any, and otherwise the default.
    pub fn new(device: &'a Rc<Device>, stream: Option<&Stream>) -> Self {
        let current = || capture::origin_on(device).unwrap_or(device.order.default);
        Self {
            device,
            stream: stream.map_or_else(current, |stream| stream.0.handle),
        }
    }

    pub fn is_captured(self) -> bool {
        capture::includes(self)
    }

    /// Queues `op`, or records it if this stream is being captured. A graph keeps `buffers` alive.
    pub fn enqueue(self, op: Op, label: Label, buffers: &[&Rc<Buffer>]) -> Result<()> {
        if capture::is_open() && capture::admits(self)? {
            capture::record(self, op, label, buffers);
            return Ok(());
        }
        self.enter()?;
        if let Label::Kernel(module) = &label {
            self.device.suspect(&module.name);
        }
        profile::around(self, &label, || self.submit(op))
    }

    pub(super) fn submit(self, op: Op) -> Result<()> {
        self.device.call(|backend| backend.submit(self.stream, op))
    }

    /// Orders what comes next in this stream after what it must follow.
    pub(super) fn enter(self) -> Result<()> {
        let (device, order) = (self.device, &self.device.order);
        device.busy.set(true);
        if self.stream == order.default {
            return device.join_all().map(drop);
        }
        if let Some(side) = order
            .sides
            .borrow_mut()
            .iter_mut()
            .find(|side| side.stream == self.stream)
        {
            if side.behind {
                device.call(|backend| order.make_wait(backend, side.stream, order.default))?;
            }
            (side.ahead, side.behind) = (true, false);
        }
        Ok(())
    }

    pub fn synchronize(self) -> Result<()> {
        capture::forbid_in(self, "Waiting for a stream")?;
        if self.stream == self.device.order.default {
            return self.device.finish();
        }
        self.device
            .call(|backend| backend.wait(Marker::Stream(self.stream)))
    }

    pub fn is_done(self) -> Result<bool> {
        capture::forbid_in(self, "Querying a stream")?;
        if self.stream == self.device.order.default {
            self.device.join_all()?;
        }
        self.device.poll(Marker::Stream(self.stream))
    }

    /// A number for profiles: 0 for the default stream.
    pub(super) fn number(self) -> usize {
        self.device
            .order
            .sides
            .borrow()
            .iter()
            .position(|side| side.stream == self.stream)
            .map_or(0, |index| index + 1)
    }
}

impl Device {
    /// Makes the default stream follow all others, and all others follow it. Gives that stream.
    pub(super) fn join_all(&self) -> Result<Handle> {
        let order = &self.order;
        for side in order.sides.borrow_mut().iter_mut() {
            if side.ahead {
                self.call(|backend| order.make_wait(backend, order.default, side.stream))?;
            }
            (side.ahead, side.behind) = (false, true);
        }
        Ok(order.default)
    }

    pub(super) fn poll(&self, marker: Marker) -> Result<bool> {
        self.call(|backend| backend.start(marker).and_then(|()| backend.is_done(marker)))
    }

    /// Waits for all of cur's work on the device. Captured work has not been queued.
    pub(super) fn finish(&self) -> Result<()> {
        self.check()?;
        if self.busy.get() {
            let stream = self.join_all()?;
            self.call(|backend| backend.wait(Marker::Stream(stream)))?;
        }
        self.note_idle();
        Ok(())
    }

    pub fn synchronize(&self) -> Result<()> {
        capture::forbid_on(self, "Waiting for the device")?;
        self.finish()
    }
}
