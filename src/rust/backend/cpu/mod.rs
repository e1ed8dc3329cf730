//! The CPU device: the same memory, streams, events, graphs and kernels, without a card.
//!
//! SAFETY, in this folder: an unsafe function with no contract of its own has that of `Backend`,
//! and passes it on.

mod blas;
mod executor;
mod kernel;
mod lapack;
mod memory;
mod module;
mod pipeline;
pub mod sensors;
mod sparse;
mod streams;

use super::host::{Plain, Sink, Source};
use super::routine::{Routine, Workspace};
use super::workers::{self, Workers};
use super::{
    Address, Backend, Code, DETAILS, Function, Handle, Launch, Marker, MemoryInfo, Node, Op,
    Pipeline, Properties, Resource, Space, Span, process,
};
use crate::element::Type;
use crate::error::{Error, Result};
use executor::{Executor, Task, Work};
use lapack::Lapack;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;

/// A stream with this much work held back runs it, as a GPU's full queue makes the host wait.
const MOST_BACKLOG: usize = 1024;

/// The launch limits are a GPU's, so that what runs here also runs there.
pub fn properties() -> Properties {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info
        .lines()
        .find(|line| line.starts_with("model name"))
        .and_then(|line| line.split_once(':'));
    Properties {
        name: format!(
            "CPU device ({})",
            model.map_or(std::env::consts::ARCH, |(_, name)| name.trim())
        ),
        uuid: None,
        pci_bus_id: None,
        total_memory: memory::total(),
        shares_host_memory: true,
        compute_capability: None,
        multiprocessors: workers::threads() as u32,
        max_threads: 1024,
        max_block: [1024, 1024, 64],
        max_grid: [i32::MAX as u32, 65535, 65535],
        shared_per_block: 48 << 10,
        shared_opt_in: 48 << 10,
        details: DETAILS.map(|name| (name == "warpSize").then_some(32)),
    }
}

#[derive(Default)]
pub struct Cpu {
    memory: RefCell<memory::Memory>,
    streams: RefCell<streams::Streams>,
    /// Graphs and their instances. Nodes are stored in an order that respects their dependencies.
    graphs: RefCell<HashMap<Handle, Rc<[Op]>>>,
    executor: Arc<Executor>,
    workers: Workers,
    last_handle: Cell<Handle>,
    process: Cell<u32>,
}

impl Cpu {
    fn new_handle(&self) -> Handle {
        self.last_handle.update(|last| last + 1);
        self.last_handle.get()
    }

    fn executor(&self) -> Result<&Arc<Executor>> {
        if self.process.get() != process::identity() && !self.executor.is_at_rest() {
            return Err(Error::fork(
                "The CPU device was running a kernel when this process was forked. Call \
                 cudaDeviceSynchronize() before mclapply(), or use parallel::makeCluster().",
            ));
        }
        self.process.set(process::identity());
        Ok(&self.executor)
    }

    /// Sets the work up to `marker` going, and gives its ticket.
    fn release(&self, marker: Marker) -> Result<u64> {
        let executor = self.executor()?;
        let ticket = self.streams.borrow_mut().release(marker, executor);
        executor.start(|| self.workers.pool())?;
        Ok(ticket)
    }

    fn keep_graph(&self, ops: Rc<[Op]>) -> Handle {
        let handle = self.new_handle();
        self.graphs.borrow_mut().insert(handle, ops);
        handle
    }
}

impl Backend for Cpu {
    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(self.memory.borrow().info())
    }

    fn allocate(&self, bytes: usize, space: Space) -> Result<Address> {
        self.memory.borrow_mut().allocate(bytes, space)
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(self.new_handle())
    }

    fn create_event(&self, _timed: bool) -> Result<Handle> {
        Ok(self.new_handle())
    }

    fn load(&self, code: &Code) -> Result<Function> {
        module::load(code)
    }

    unsafe fn find_function(&self, module: Handle, entry: &str) -> Result<Function> {
        unsafe { module::find_function(module, entry) }
    }

    unsafe fn find_variable(&self, module: Handle, symbol: &str) -> Result<(Address, usize)> {
        unsafe { module::find_variable(module, symbol) }
    }

    unsafe fn occupancy(&self, _: Handle, _threads: usize, _shared: usize) -> Result<usize> {
        Ok(kernel::RESIDENT_BLOCKS)
    }

    unsafe fn create_graph(
        &self,
        nodes: &[Node],
        varying: &[usize],
    ) -> Result<(Handle, Vec<Handle>)> {
        let ops = nodes.iter().map(|node| node.op.clone()).collect();
        Ok((self.keep_graph(ops), varying.to_vec()))
    }

    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle> {
        let ops = self.graphs.borrow()[&graph].clone();
        Ok(self.keep_graph(ops))
    }

    unsafe fn set_launch(&self, instance: Handle, node: Handle, launch: Launch) -> Result<()> {
        let mut graphs = self.graphs.borrow_mut();
        Rc::make_mut(graphs.get_mut(&instance).expect("a live instance"))[node] =
            Op::Launch(launch);
        Ok(())
    }

    unsafe fn destroy(&self, resource: Resource) {
        unsafe {
            let Ok(executor) = self.executor() else {
                return;
            };
            match resource {
                Resource::Instance(graph) | Resource::Graph(graph) => {
                    _ = self.graphs.borrow_mut().remove(&graph)
                }
                Resource::Event(event) => self.streams.borrow_mut().forget_event(event),
                Resource::Stream(stream) => self.streams.borrow_mut().retire(stream, executor),
                Resource::Module(module) => module::unload(module),
                Resource::Memory(address) | Resource::Pinned(address) => {
                    self.memory.borrow_mut().free(address)
                }
            }
        }
    }

    unsafe fn submit(&self, stream: Handle, op: Op) -> Result<()> {
        unsafe {
            // Events never wait, because finalizers submit them.
            let is_work = !matches!(op, Op::Record(_) | Op::Await(_));
            if is_work && self.streams.borrow().backlog(stream) >= MOST_BACKLOG {
                self.wait(Marker::Stream(stream))
                    .or_else(Error::unless_interrupt)?;
            }
            let mut streams = self.streams.borrow_mut();
            match op {
                Op::Record(event) => streams.record(stream, event),
                Op::Await(event) => streams.await_event(stream, event),
                Op::Replay(graph) => {
                    self.graphs.borrow()[&graph]
                        .iter()
                        .for_each(|op| streams.push(stream, Work::Task(Task::new(op.clone()))));
                }
                op => streams.push(stream, Work::Task(Task::new(op))),
            }
            Ok(())
        }
    }

    unsafe fn run_routine(
        &self,
        stream: Handle,
        routine: &Routine,
        path: &str,
        workspace: Option<Workspace>,
    ) -> Result<usize> {
        if workspace.is_none() {
            return Ok(0);
        }
        unsafe {
            self.wait(Marker::Stream(stream))?;
            match *routine {
                Routine::Multiply(ref product) => blas::multiply(product)?,
                Routine::SolveTriangle {
                    triangle,
                    is_upper,
                    is_transposed,
                    sides,
                } => {
                    Lapack::open(path)?.solve_triangle(triangle, is_upper, is_transposed, sides)?;
                }
                Routine::Factorise {
                    matrix,
                    ref how,
                    info,
                } => Lapack::open(path)?.factorise(matrix, how, info)?,
                Routine::SolveFactors {
                    factors,
                    pivots,
                    sides,
                    info,
                } => Lapack::open(path)?.solve_factors(factors, pivots, sides, info)?,
                Routine::TransposeSparse { from, to } => sparse::transpose(from, to),
                Routine::MultiplySparse { sparse, dense, out } => {
                    sparse::multiply(sparse, dense, out)
                }
                Routine::Transform { .. } => unreachable!("R's own fft() does it"),
            }
        }
        Ok(0)
    }

    unsafe fn start(&self, marker: Marker) -> Result<()> {
        self.release(marker).map(drop)
    }

    unsafe fn is_done(&self, marker: Marker) -> Result<bool> {
        let executor = self.executor()?;
        self.streams
            .borrow()
            .ticket(marker)
            .map_or(Ok(false), |ticket| executor.has_finished(ticket))
    }

    unsafe fn has_ended(&self, stream: Handle) -> bool {
        let ticket = self.streams.borrow().ticket(Marker::Stream(stream));
        let executor = self.executor().ok();
        ticket
            .zip(executor)
            .is_some_and(|(ticket, executor)| executor.has_succeeded(ticket))
    }

    unsafe fn wait(&self, marker: Marker) -> Result<()> {
        self.executor.wait(self.release(marker)?)
    }

    fn cancel(&self) {
        if let Ok(executor) = self.executor() {
            self.streams.take();
            executor.cancel();
        }
    }

    unsafe fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64> {
        let streams = self.streams.borrow();
        let time = |event| streams.stamp(event).and_then(|stamp| stamp.get().copied());
        let (start, end) = time(start)
            .zip(time(end))
            .ok_or_else(|| Error::internal("an event has no time"))?;
        Ok(((end - start).as_secs_f64() - (start - end).as_secs_f64()) * 1e3)
    }

    unsafe fn upload(&self, stream: Handle, dst: Address, ty: Type, source: &Source) -> Result<()> {
        unsafe {
            self.wait(Marker::Stream(stream))?;
            Sink::new(
                ty,
                from_raw_parts_mut(dst as *mut u8, source.len * ty.size()),
            )
            .fill(source)
        }
    }

    unsafe fn download(&self, stream: Handle, src: Address, ty: Type, sink: &Sink) -> Result<()> {
        unsafe {
            self.wait(Marker::Stream(stream))?;
            sink.fill(&Source::new(
                ty,
                from_raw_parts(src as *const u8, sink.len * ty.size()),
            ))
        }
    }

    unsafe fn plain_copy(&self, stream: Handle, device: Address, host: Plain) -> Result<()> {
        unsafe {
            self.wait(Marker::Stream(stream))?;
            match host {
                Plain::From(data) => (device as *mut u8).copy_from(data.as_ptr(), data.len()),
                Plain::Into(data) => data.as_mut_ptr().copy_from(device as *const u8, data.len()),
            }
            Ok(())
        }
    }

    unsafe fn pipeline(&self, stream: Handle, job: &Pipeline) -> Result<Vec<Span>> {
        unsafe {
            self.wait(Marker::Stream(stream))?;
            pipeline::run(job, &self.workers, &self.executor.kernel_threads)
        }
    }
}
