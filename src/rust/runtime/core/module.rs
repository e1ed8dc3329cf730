//! One kernel, loaded on one device.

use super::device::Device;
use super::memory;
use super::owned::Owned;
use crate::backend::{Code, Function, Resource};
use crate::error::Result;
use std::rc::Rc;

pub struct Module {
    /// What profiles and a fault's message call it.
    pub name: Rc<str>,
    function: Function,
    owned: Owned,
}

impl Module {
    pub fn load(device: &Rc<Device>, name: Rc<str>, code: &Code) -> Result<Rc<Self>> {
        let function = memory::call_with_room(device, |backend| backend.load(code))?;
        Ok(Rc::new(Self {
            name,
            function,
            // SAFETY: it has just been loaded.
            owned: unsafe { Owned::adopt(device, Resource::Module, function.module) },
        }))
    }

    pub fn device(&self) -> &Rc<Device> {
        self.owned.device()
    }

    pub fn function(&self) -> &Function {
        &self.function
    }
}
