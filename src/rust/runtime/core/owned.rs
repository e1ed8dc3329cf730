//! A stream, event, module or graph that is given back to its device when it is dropped.

use super::device::Device;
use crate::backend::{Handle, Resource};
use std::rc::Rc;

pub struct Owned {
    device: Rc<Device>,
    handle: Handle,
    resource: Resource,
}

impl Owned {
    /// # Safety
    /// The device's back end has just made `handle`, as a resource of this kind.
    pub unsafe fn adopt(device: &Rc<Device>, kind: fn(Handle) -> Resource, handle: Handle) -> Self {
        unsafe { device.register(kind(handle)) };
        Self {
            device: device.clone(),
            handle,
            resource: kind(handle),
        }
    }

    pub fn device(&self) -> &Rc<Device> {
        &self.device
    }

    /// Valid for as long as this is alive and its device can be called.
    pub fn handle(&self) -> Handle {
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this was its only owner.
        unsafe { self.device.release(self.resource) };
    }
}
