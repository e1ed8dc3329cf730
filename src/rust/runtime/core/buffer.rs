//! A typed array in a device's memory, or in pinned host memory.

use super::device::Device;
use super::memory::{self, Allocation, Origin};
use crate::backend::Address;
use crate::element::Type;
use crate::error::{Error, Result};
use std::cell::Cell;
use std::rc::Rc;

pub struct Buffer {
    pub device: Rc<Device>,
    pub ty: Type,
    pub len: usize,
    origin: Origin,
    /// `None` after `cudaFree()`.
    block: Cell<Option<Allocation>>,
}

impl Buffer {
    /// Its contents are undefined.
    pub fn new(device: &Rc<Device>, ty: Type, len: usize, origin: Origin) -> Result<Rc<Self>> {
        let block = memory::allocate(device, len.saturating_mul(ty.size()), origin)?;
        Ok(Rc::new(Self {
            device: device.clone(),
            ty,
            len,
            origin,
            block: Cell::new(Some(block)),
        }))
    }

    /// A result or a temporary.
    pub fn pooled(device: &Rc<Device>, ty: Type, len: usize) -> Result<Rc<Self>> {
        Self::new(device, ty, len, Origin::Pooled)
    }

    pub fn bytes(&self) -> usize {
        self.len * self.ty.size()
    }

    pub fn is_pinned(&self) -> bool {
        self.origin == Origin::Pinned
    }

    pub fn is_freed(&self) -> bool {
        self.block.get().is_none()
    }

    pub fn address(&self) -> Result<Address> {
        self.device.check()?;
        let block = self.block.get().ok_or_else(|| {
            Error::handle("This buffer was freed by cudaFree(). Allocate a new one.")
        });
        Ok(block?.address)
    }

    /// Work that is already queued still sees the memory.
    pub fn free(&self) -> Result<()> {
        self.address()?;
        if self.origin != Origin::Pooled {
            self.device.finish()?;
        }
        self.give_back();
        Ok(())
    }

    fn give_back(&self) {
        if let Some(block) = self.block.take() {
            // SAFETY: without its block, the buffer gives out no address.
            unsafe { memory::deallocate(&self.device, block) };
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.give_back();
    }
}
