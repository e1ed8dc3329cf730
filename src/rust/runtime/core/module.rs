//! One kernel, loaded on one device. Kernels that were compiled together share their code.

use super::device::Device;
use super::memory;
use super::owned::Owned;
use crate::backend::{Address, Code, Function, Resource};
use crate::error::Result;
use std::rc::Rc;

#[derive(Clone)]
pub struct Module {
    /// What profiles and a fault's message call it.
    pub name: Rc<str>,
    function: Function,
    code: Rc<Owned>,
}

/// What the compiler knows of a kernel, and the device cannot tell.
pub struct Traits {
    pub max_threads: Option<u32>,
    pub static_shared: Option<u32>,
    pub cooperative: bool,
}

impl Module {
    pub fn load(device: &Rc<Device>, name: Rc<str>, code: &Code) -> Result<Rc<Self>> {
        let function = memory::call_with_room(device, |backend| backend.load(code))?;
        Ok(Rc::new(Self {
            name,
            function,
            // SAFETY: it has just been loaded.
            code: Rc::new(unsafe { Owned::adopt(device, Resource::Module, function.module) }),
        }))
    }

    /// Another kernel of the same code.
    pub fn sibling(&self, name: Rc<str>, entry: &str) -> Result<Self> {
        // SAFETY: the code is loaded.
        let function = memory::call_with_room(self.device(), |backend| unsafe {
            backend.find_function(self.code.handle(), entry)
        })?;
        let code = self.code.clone();
        Ok(Self {
            name,
            function,
            code,
        })
    }

    pub fn with_traits(&self, traits: &Traits) -> Self {
        let mut module = self.clone();
        let function = &mut module.function;
        function.max_threads = traits.max_threads.unwrap_or(function.max_threads);
        function.best_threads = function.best_threads.min(function.max_threads);
        function.static_shared = traits.static_shared.or(function.static_shared);
        function.cooperative = traits.cooperative;
        module
    }

    /// A variable's address, and its size in bytes.
    pub(super) fn find_variable(&self, symbol: &str) -> Result<(Address, usize)> {
        // SAFETY: the code is loaded.
        memory::call_with_room(self.device(), |backend| unsafe {
            backend.find_variable(self.code.handle(), symbol)
        })
    }

    /// The most dynamic shared memory that a launch may ask for.
    pub fn shared_room(&self) -> u32 {
        self.function.shared_room(&self.device().properties)
    }

    /// How many blocks of this size one multiprocessor holds at a time.
    pub fn occupancy(&self, threads: usize, shared: usize) -> Result<usize> {
        if threads > self.function.max_threads as usize || shared > self.shared_room() as usize {
            return Ok(0);
        }
        // SAFETY: the code is loaded.
        self.device()
            .call(|backend| unsafe { backend.occupancy(self.function.handle, threads, shared) })
    }

    pub fn device(&self) -> &Rc<Device> {
        self.code.device()
    }

    pub fn function(&self) -> &Function {
        &self.function
    }
}
