//! A plan is a loaded kernel, the role of each of its parameters, and the shape of its grid.

use crate::backend::{Code, TILE, Twin};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::device::Device;
use crate::runtime::core::module::Module;
use crate::runtime::work::profile;
use std::rc::Rc;

/// The threads of a block on a GPU. On the CPU device a block is one thread.
pub const GPU_THREADS: usize = 256;

/// What a kernel does with one of its parameters, which is 8 bytes unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// How many elements this launch covers. The launcher supplies it.
    Length,
    /// The index of the first of them, as a long call may take several launches. Supplied likewise.
    Start,
    /// An array with a value for each element.
    PerElement(Type),
    /// That, or one value for all, in three fields: an address or null, a step of 1 or 0, and the
    /// value if there is no address.
    PerElementOrScalar(Type),
    /// One value for all elements, as a `Double` or an `Int64`.
    Scalar(Type),
    /// An array that every element sees whole.
    Table(Type),
    /// A new array with a value for each element. The launcher makes it.
    Output(Type),
    /// The same with this many values for each element, one element's after another's.
    Columns(Type, usize),
    /// Working memory, in a layout that is the kernel's own.
    Scratch,
}

/// How elements are shared among blocks. It depends only on their number and the kind of device.
#[derive(Clone, Copy)]
pub enum Grid {
    /// As many blocks as it takes.
    Covering {
        per_gpu_thread: usize,
    },
    /// From one to `most` blocks, each of which loops over its share.
    Looping {
        per_block: usize,
        most: usize,
    },
    Fixed(usize),
}

impl Grid {
    pub const THREAD_EACH: Self = Self::Covering { per_gpu_thread: 1 };

    pub fn blocks(self, len: usize, on_cpu: bool) -> usize {
        match self {
            Self::Covering { .. } if on_cpu => len.div_ceil(TILE),
            Self::Covering { per_gpu_thread } => len.div_ceil(GPU_THREADS * per_gpu_thread),
            Self::Looping { per_block, most } => len.div_ceil(per_block).clamp(1, most),
            Self::Fixed(blocks) => blocks,
        }
    }
}

/// A kernel that ships with cur, and so needs no compiler.
pub struct Builtin {
    /// What profiles and a fault's message call it.
    pub label: &'static str,
    pub ptx: &'static str,
    pub twin: Twin,
    pub roles: Vec<Role>,
    pub grid: Grid,
}

pub struct Plan {
    pub module: Rc<Module>,
    pub roles: Vec<Role>,
    pub grid: Grid,
    /// Whether the parameters are the fields of one struct.
    pub takes_struct: bool,
}

impl Plan {
    pub fn load(
        device: &Rc<Device>,
        label: &str,
        code: &Code,
        roles: Vec<Role>,
        grid: Grid,
    ) -> Result<Self> {
        Ok(Self {
            module: profile::compiling(|| Module::load(device, label.into(), code))?,
            roles,
            grid,
            takes_struct: matches!(code, Code::Builtin { .. }),
        })
    }

    pub fn device(&self) -> &Rc<Device> {
        self.module.device()
    }

    pub fn blocks(&self, len: usize) -> usize {
        self.grid.blocks(len, self.device().is_cpu())
    }
}
