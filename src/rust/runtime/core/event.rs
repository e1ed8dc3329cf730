//! An event as the device has it. Its part in a capture is added by `work::event`.
//!
//! SAFETY, throughout: the event is owned, and is given only to a device that can use it.

use super::device::Device;
use super::owned::Owned;
use super::queue::Queue;
use crate::backend::{Marker, Op, Resource};
use crate::error::Result;
use std::rc::Rc;

pub struct DeviceEvent(Owned);

impl DeviceEvent {
    pub fn new(device: &Rc<Device>) -> Result<Self> {
        let event = device.call(|backend| backend.create_event(true))?;
        Ok(Self(unsafe {
            Owned::adopt(device, Resource::Event, event)
        }))
    }

    pub fn device(&self) -> &Rc<Device> {
        self.0.device()
    }

    /// Marks the end of the work so far in `queue`, which must be on this device.
    pub fn record(&self, queue: Queue) -> Result<()> {
        assert!(Rc::ptr_eq(self.device(), queue.device()));
        unsafe { queue.submit(Op::Record(self.0.handle())) }
    }

    /// Makes later work in `queue`, on any device, wait for this event.
    pub fn hold_back(&self, queue: Queue) -> Result<()> {
        let (own, other) = (self.device(), queue.device());
        if !Rc::ptr_eq(own, other) && (own.is_cpu() || other.is_cpu()) {
            // Only the host can carry an order between the two back ends.
            return self.wait();
        }
        own.check()?;
        queue.enter()?;
        unsafe { queue.submit(Op::Await(self.0.handle())) }
    }

    pub fn wait(&self) -> Result<()> {
        let marker = Marker::Event(self.0.handle());
        self.device()
            .call(|backend| unsafe { backend.wait(marker) })
    }

    pub fn is_done(&self) -> Result<bool> {
        unsafe { self.device().poll(Marker::Event(self.0.handle())) }
    }

    /// Both events must have happened, on one device.
    pub fn ms_until(&self, end: &Self) -> Result<f64> {
        assert!(Rc::ptr_eq(self.device(), end.device()));
        self.device()
            .call(|backend| unsafe { backend.elapsed_ms(self.0.handle(), end.0.handle()) })
    }
}
