//! A typed array in a device's memory, or in pinned host memory.

use super::device::Device;
use super::memory::{self, Allocation, Origin};
use super::module::Module;
use crate::backend::Address;
use crate::element::Type;
use crate::error::{Error, Result};
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

pub struct Buffer {
    pub device: Rc<Device>,
    pub ty: Type,
    pub len: usize,
    memory: Memory,
    /// Whether it is a result that no user's kernel has yet been given to write.
    is_new_result: Cell<bool>,
}

enum Memory {
    /// The block is `None` after `cudaFree()`.
    Own(Origin, Cell<Option<Allocation>>),
    /// So many bytes into a buffer that is not itself a part.
    Part(Rc<Buffer>, usize),
    /// A `__device__` or `__constant__` variable, which lasts as long as its module.
    Variable {
        address: Address,
        _module: Rc<Module>,
    },
}

impl Buffer {
    fn over(device: &Rc<Device>, ty: Type, len: usize, memory: Memory) -> Rc<Self> {
        Rc::new(Self {
            device: device.clone(),
            ty,
            len,
            is_new_result: Cell::new(matches!(memory, Memory::Own(Origin::Pooled, _))),
            memory,
        })
    }

    /// Its contents are undefined.
    pub fn new(device: &Rc<Device>, ty: Type, len: usize, origin: Origin) -> Result<Rc<Self>> {
        let block = memory::allocate(device, len.saturating_mul(ty.size()), origin)?;
        Ok(Self::over(
            device,
            ty,
            len,
            Memory::Own(origin, Cell::new(Some(block))),
        ))
    }

    /// A result or a temporary.
    pub fn pooled(device: &Rc<Device>, ty: Type, len: usize) -> Result<Rc<Self>> {
        Self::new(device, ty, len, Origin::Pooled)
    }

    /// The variable that the compiled code calls `symbol`.
    pub fn variable(module: &Rc<Module>, symbol: &str, ty: Type) -> Result<Rc<Self>> {
        let (address, bytes) = module.find_variable(symbol)?;
        let memory = Memory::Variable {
            address,
            _module: module.clone(),
        };
        Ok(Self::over(module.device(), ty, bytes / ty.size(), memory))
    }

    /// A buffer over some of these elements, which keeps this one alive and is freed with it.
    pub fn part(self: &Rc<Self>, range: Range<usize>) -> Rc<Self> {
        assert!(range.end <= self.len);
        let (whole, start) = match &self.memory {
            Memory::Part(whole, start) => (whole, *start),
            _ => (self, 0),
        };
        let memory = Memory::Part(whole.clone(), start + range.start * self.ty.size());
        Self::over(&self.device, self.ty, range.len(), memory)
    }

    pub fn bytes(&self) -> usize {
        self.len * self.ty.size()
    }

    pub fn owns_memory(&self) -> bool {
        matches!(self.memory, Memory::Own(..))
    }

    pub fn is_pinned(&self) -> bool {
        match &self.memory {
            Memory::Own(origin, _) => *origin == Origin::Pinned,
            Memory::Part(whole, _) => whole.is_pinned(),
            Memory::Variable { .. } => false,
        }
    }

    /// True only the first time that it is asked of a result.
    pub fn take_novelty(&self) -> bool {
        self.is_new_result.take()
    }

    fn start(&self) -> Option<Address> {
        match &self.memory {
            Memory::Own(_, block) => block.get().map(|block| block.address),
            Memory::Part(whole, offset) => whole.start().map(|start| start + *offset as Address),
            Memory::Variable { address, .. } => Some(*address),
        }
    }

    pub fn is_freed(&self) -> bool {
        self.start().is_none()
    }

    pub fn address(&self) -> Result<Address> {
        self.device.check()?;
        self.start().ok_or_else(|| {
            Error::handle("This buffer was freed by cudaFree(). Allocate a new one.")
        })
    }

    /// Work that is already queued still sees the memory.
    pub fn free(&self) -> Result<()> {
        self.address()?;
        match self.memory {
            Memory::Own(Origin::Pooled, _) => {}
            Memory::Own(..) => self.device.finish()?,
            Memory::Part(..) => {
                return Err(Error::argument(
                    "A view has no memory of its own to free. Free the buffer that it was made from.",
                ));
            }
            Memory::Variable { .. } => {
                return Err(Error::argument(
                    "A module's variable cannot be freed. Remove the module, and R will collect it.",
                ));
            }
        }
        self.give_back();
        Ok(())
    }

    fn give_back(&self) {
        if let Memory::Own(_, block) = &self.memory
            && let Some(block) = block.take()
        {
            // SAFETY: without its block, neither the buffer nor a part of it gives out an address.
            unsafe { memory::deallocate(&self.device, block) };
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.give_back();
    }
}
