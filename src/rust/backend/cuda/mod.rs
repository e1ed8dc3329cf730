//! NVIDIA's cards, through the driver API. The only importer of cudarc.
//!
//! SAFETY, in this folder: an unsafe function with no contract of its own has that of `Backend`,
//! and passes it on.

mod api;
pub mod assemble;
mod context;
pub mod driver;
mod graph;
pub mod maths;
mod module;
pub mod nvml;
pub mod nvrtc;
mod pipeline;
mod ptx;
mod staging;
mod status;

use super::host::{Plain, Sink, Source};
use super::routine::{Routine, Workspace};
use super::{
    Address, Backend, Code, Function, Handle, Launch, Marker, MemoryInfo, Node, Op, Pipeline,
    Properties, Resource, Space, Span,
};
use crate::element::Type;
use crate::error::Result;
use api::out_value;
use context::Context;
use driver::Driver;
use staging::{SLOT_BYTES, Staging, THREADED_BYTES};
use std::cell::{Cell, RefCell};

/// Up to this size a download is not worth cutting into pieces.
const SMALL_BYTES: usize = 128 << 10;
/// The part of a slot that small uploads go round, which stays in cache.
const QUEUE_BYTES: usize = 1 << 20;
/// Larger uploads go round more of the slot, so that they wait once in so many at most.
const QUEUE_UPLOADS: usize = 8;
/// The card reads one piece of a queued upload while R's thread copies the next.
const QUEUE_PIECE_BYTES: usize = 512 << 10;

/// What may still be running. Asking the driver would be a good part of a small transfer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Backlog {
    Empty,
    SmallUploads,
    Unknown,
}

pub struct Gpu {
    context: Context,
    staging: RefCell<Staging>,
    target: module::Target,
    backlog: Cell<Backlog>,
    /// How much of their slot the small uploads in the backlog may have taken.
    queued_bytes: Cell<usize>,
    libraries: RefCell<maths::Sessions>,
}

impl Gpu {
    pub fn open(driver: &'static Driver, ordinal: i32, properties: &Properties) -> Result<Self> {
        Ok(Self {
            context: Context::retain(driver, ordinal)?,
            staging: RefCell::new(Staging::new(driver.device_count as usize)),
            target: module::Target::new(driver.version, properties),
            backlog: Cell::new(Backlog::Empty),
            queued_bytes: Cell::new(0),
            libraries: RefCell::default(),
        })
    }

    /// Waits, unless no more than `tolerated` is running. Ctrl-C is heard here, and not in a copy.
    unsafe fn wait_for_backlog(
        &self,
        stream: Handle,
        tolerated: Backlog,
    ) -> Result<context::Current> {
        unsafe {
            let current = self.context.enter()?;
            if self.backlog.get() > tolerated {
                current.wait(Marker::Stream(stream))?;
                self.backlog.set(Backlog::Empty);
            }
            Ok(current)
        }
    }

    /// Small uploads follow each other through one slot, and wait only when it is full. The driver
    /// is never given R's memory: it does not promise to be done with that when an asynchronous
    /// copy returns, and its synchronous copy waits for other libraries' streams.
    unsafe fn queue_upload(
        &self,
        stream: Handle,
        dst: Address,
        ty: Type,
        source: &Source,
    ) -> Result<()> {
        unsafe {
            let (bytes, mut staging) = (source.len * ty.size(), self.staging.borrow_mut());
            let room = (QUEUE_UPLOADS * bytes).clamp(QUEUE_BYTES, SLOT_BYTES);
            let is_full = self.queued_bytes.get() + bytes > room;
            let current = self.wait_for_backlog(
                stream,
                if is_full {
                    Backlog::Empty
                } else {
                    Backlog::Unknown
                },
            )?;
            staging.reserve(&current, 1)?;
            let start = if self.backlog.get() == Backlog::Empty {
                0
            } else {
                self.queued_bytes.get()
            };
            self.queued_bytes.set((start + bytes).next_multiple_of(256));
            self.backlog
                .set(self.backlog.get().max(Backlog::SmallUploads));
            let slot = staging.lanes[0].slots[1];
            let step = QUEUE_PIECE_BYTES / ty.size();
            (0..source.len).step_by(step).try_for_each(|first| {
                let piece = source.slice(first..source.len.min(first + step));
                let (offset, bytes) = (first * ty.size(), piece.len * ty.size());
                // SAFETY: no queued copy reads this part of the slot, and no other thread is at work.
                piece.write(ty, slot.bytes(start + offset..start + offset + bytes));
                let (dst, src) = (dst + offset as u64, slot.pinned + (start + offset) as u64);
                current.submit(stream, &Op::Copy { dst, src, bytes })
            })
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if let Ok(current) = self.context.enter() {
            self.staging.get_mut().release(&current);
            self.libraries.get_mut().end(&current);
        }
    }
}

impl Backend for Gpu {
    fn memory_info(&self) -> Result<MemoryInfo> {
        let mut info = MemoryInfo { free: 0, total: 0 };
        let current = self.context.enter()?;
        // SAFETY: both answers go to live integers.
        unsafe { current.api.cuMemGetInfo_v2(&mut info.free, &mut info.total) }?;
        Ok(info)
    }

    fn allocate(&self, bytes: usize, space: Space) -> Result<Address> {
        self.context.enter()?.allocate(bytes, space)
    }

    fn create_stream(&self) -> Result<Handle> {
        self.context.enter()?.create_stream()
    }

    fn create_stream_with_priority(&self, priority: i32) -> Result<Handle> {
        self.context.enter()?.create_stream_with_priority(priority)
    }

    fn create_event(&self, timed: bool) -> Result<Handle> {
        self.context.enter()?.create_event(timed)
    }

    fn load(&self, code: &Code) -> Result<Function> {
        module::load(&self.context.enter()?, code, &self.target)
    }

    unsafe fn find_function(&self, module: Handle, entry: &str) -> Result<Function> {
        unsafe { module::find_function(&self.context.enter()?, module, entry, &self.target) }
    }

    unsafe fn find_variable(&self, module: Handle, symbol: &str) -> Result<(Address, usize)> {
        unsafe { module::find_variable(&self.context.enter()?, module, symbol) }
    }

    unsafe fn occupancy(&self, function: Handle, threads: usize, shared: usize) -> Result<usize> {
        unsafe { module::occupancy(&self.context.enter()?, function, threads, shared) }
    }

    unsafe fn create_graph(
        &self,
        nodes: &[Node],
        varying: &[usize],
    ) -> Result<(Handle, Vec<Handle>)> {
        unsafe { graph::create(&self.context.enter()?, nodes, varying) }
    }

    unsafe fn set_launch(&self, instance: Handle, node: Handle, launch: Launch) -> Result<()> {
        unsafe { graph::set_launch(&self.context.enter()?, instance, node, &launch) }
    }

    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle> {
        unsafe {
            let current = self.context.enter()?;
            Ok(
                out_value(|out| current.api.cuGraphInstantiateWithFlags(out, graph as _, 0))?
                    as Handle,
            )
        }
    }

    unsafe fn destroy(&self, resource: Resource) {
        unsafe {
            if let Ok(current) = self.context.enter() {
                current.destroy(resource);
            }
        }
    }

    unsafe fn submit(&self, stream: Handle, op: Op) -> Result<()> {
        unsafe {
            self.backlog.set(Backlog::Unknown);
            self.context.enter()?.submit(stream, &op)
        }
    }

    unsafe fn run_routine(
        &self,
        stream: Handle,
        routine: &Routine,
        path: &str,
        workspace: Option<Workspace>,
    ) -> Result<usize> {
        self.backlog.set(Backlog::Unknown);
        let (current, mut libraries) = (self.context.enter()?, self.libraries.borrow_mut());
        unsafe { libraries.run(&current, stream, (routine, path), workspace) }
    }

    unsafe fn is_done(&self, marker: Marker) -> Result<bool> {
        unsafe { self.context.enter()?.is_done(marker) }
    }

    unsafe fn wait(&self, marker: Marker) -> Result<()> {
        unsafe { self.context.enter()?.wait(marker) }
    }

    unsafe fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64> {
        unsafe { self.context.enter()?.elapsed_ms(start, end) }
    }

    unsafe fn upload(&self, stream: Handle, dst: Address, ty: Type, source: &Source) -> Result<()> {
        unsafe {
            if source.len * ty.size() < THREADED_BYTES {
                return self.queue_upload(stream, dst, ty, source);
            }
            self.wait_for_backlog(stream, Backlog::Empty)?;
            self.staging
                .borrow_mut()
                .upload(&self.context, dst, ty, source)
        }
    }

    unsafe fn download(&self, stream: Handle, src: Address, ty: Type, sink: &Sink) -> Result<()> {
        unsafe {
            let (bytes, mut staging) = (sink.len * ty.size(), self.staging.borrow_mut());
            if bytes > SMALL_BYTES {
                self.wait_for_backlog(stream, Backlog::Empty)?;
                return staging.download(&self.context, src, ty, sink);
            }
            let current = self.context.enter()?;
            staging.reserve(&current, 1)?;
            let (slot, marker) = (staging.lanes[0].slots[0], Marker::Stream(stream));
            current.submit(
                stream,
                &Op::Copy {
                    dst: slot.pinned,
                    src,
                    bytes,
                },
            )?;
            if self.backlog.get() == Backlog::Unknown {
                current.wait(marker)
            } else {
                current.block_on(marker)
            }?;
            self.backlog.set(Backlog::Empty);
            // SAFETY: the copy has landed, and no other thread is at work.
            sink.store(0, &Source::new(ty, slot.bytes(0..bytes)));
            Ok(())
        }
    }

    unsafe fn pipeline(&self, stream: Handle, job: &Pipeline) -> Result<Vec<Span>> {
        unsafe {
            self.wait_for_backlog(stream, Backlog::Empty)?;
            pipeline::run(&self.context, &mut self.staging.borrow_mut(), stream, job)
                .inspect_err(|_| self.backlog.set(Backlog::Unknown))
        }
    }

    unsafe fn plain_copy(&self, stream: Handle, device: Address, host: Plain) -> Result<()> {
        unsafe {
            let current = self.wait_for_backlog(stream, Backlog::Empty)?;
            let (dst, src, bytes) = match host {
                Plain::From(data) => (device, data.as_ptr() as Address, data.len()),
                Plain::Into(data) => (data.as_mut_ptr() as Address, device, data.len()),
            };
            current.submit(stream, &Op::Copy { dst, src, bytes })?;
            current.block_on(Marker::Stream(stream))
        }
    }
}
