//! One launch of a built-in, in an operation that takes several and makes its own buffers.

use super::cache;
use super::launch::{Argument, Call};
use super::plan::{Builtin, GPU_THREADS, Grid, Role};
use crate::backend::{Block, Twin};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::operand::ShortList;
use crate::runtime::work::stream;
use crate::runtime::work::view::View;
use std::ffi::c_void;
use std::ops::Range;
use std::rc::Rc;

/// The positions and counts of these operations are R's integers.
pub const MOST_ELEMENTS: usize = i32::MAX as usize;

/// For a kernel that goes through `for_each_value` in `src/kernels/block.cuh`.
pub const STRETCHES: Grid = Grid::Looping {
    per_block: GPU_THREADS * 32,
    most: 2048,
};

/// What can be a field of a kernel's struct.
pub trait Field {
    fn argument(&self) -> Result<Argument<'_>>;
}

impl Field for Rc<Buffer> {
    fn argument(&self) -> Result<Argument<'_>> {
        View::whole(self).map(Argument::Part)
    }
}

impl Field for Option<Rc<Buffer>> {
    fn argument(&self) -> Result<Argument<'_>> {
        self.as_ref().map_or(Ok(Argument::Absent), Field::argument)
    }
}

impl Field for View<'_> {
    fn argument(&self) -> Result<Argument<'_>> {
        Ok(Argument::Part(*self))
    }
}

impl Field for usize {
    fn argument(&self) -> Result<Argument<'_>> {
        Ok(Argument::Int64(*self as u64))
    }
}

impl Field for bool {
    fn argument(&self) -> Result<Argument<'_>> {
        Ok(Argument::Int64((*self).into()))
    }
}

pub const NULL: Option<Rc<Buffer>> = None;

pub struct Step<'a> {
    pub label: &'static str,
    pub ptx: &'static str,
    pub entry: &'a str,
    pub twin: Twin,
}

impl Step<'_> {
    /// Queues the kernel, whose struct is `len` and then the `fields`.
    ///
    /// # Safety
    /// With that grid, it stays within each buffer and allows each null pointer.
    pub unsafe fn launch(
        &self,
        device: &Rc<Device>,
        grid: Grid,
        len: usize,
        fields: &[&dyn Field],
    ) -> Result<()> {
        let arguments = fields.iter().map(|field| field.argument());
        let arguments: ShortList<_> = arguments.collect::<Result<_>>()?;
        let role = |argument: &Argument| match argument {
            Argument::Int64(_) => Role::Scalar(Type::Int64),
            _ => Role::Scratch,
        };
        let plan = cache::builtin(device, self.entry, || Builtin {
            label: self.label,
            ptx: self.ptx,
            twin: self.twin,
            roles: Vec::from_iter([Role::Length].into_iter().chain(arguments.iter().map(role))),
            grid: Grid::Fixed(1),
        })?;
        match grid.blocks(len, device.is_cpu()) {
            0 => Ok(()),
            blocks => unsafe { Call::new(&plan, 0..len, &arguments)?.with_blocks(blocks) }
                .enqueue()
                .map(drop),
        }
    }
}

/// For a step that only a card takes.
pub fn no_twin(_: *const c_void, _: Block) {
    unreachable!("the CPU device has R's own routine for this")
}

pub fn check_length(len: usize) -> Result<()> {
    if len > MOST_ELEMENTS {
        return Err(Error::unsupported(format!(
            "Selecting, sorting and grouping on the device take at most 2^31 - 1 elements, and here there are {len}. Work on parts, or call to_host() first."
        )));
    }
    Ok(())
}

/// Queues the setting of every byte.
pub fn fill(buffer: &Rc<Buffer>, byte: u8) -> Result<()> {
    View::whole(buffer)?.fill(stream::current(&buffer.device), byte)
}

/// So many 32-bit counters, at zero.
pub fn counters(device: &Rc<Device>, count: usize) -> Result<Rc<Buffer>> {
    let buffer = Buffer::pooled(device, Type::Int, count)?;
    fill(&buffer, 0).map(|()| buffer)
}

/// Waits for the first `count` of some counters.
pub fn read_counters(buffer: &Rc<Buffer>, count: usize) -> Result<Vec<usize>> {
    let bytes = View::new("counters", buffer, Type::Int, 0, count)?.to_vec()?;
    let words = bytes.as_chunks().0.iter();
    Ok(Vec::from_iter(
        words.map(|&word| u32::from_ne_bytes(word) as usize),
    ))
}

/// For a twin: part of one of its arrays.
///
/// # Safety
/// Those elements exist, and nothing writes to them during the launch.
pub unsafe fn part<'a, T>(array: *const T, range: Range<usize>) -> &'a [T] {
    if range.is_empty() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(array.add(range.start), range.len()) }
    }
}
