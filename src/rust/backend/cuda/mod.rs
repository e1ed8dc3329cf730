//! NVIDIA's cards, through the driver API. The only importer of cudarc.

mod api;
mod context;
pub mod driver;
mod graph;
mod module;
pub mod nvml;
mod pipeline;
mod staging;

use super::host::{Plain, Sink, Source, tune};
use super::{
    Address, Backend, Code, Function, Handle, Marker, MemoryInfo, Node, Op, Pipeline, Properties,
    Resource, Space, Span,
};
use crate::element::Type;
use crate::error::Result;
use api::answer;
use context::Context;
use driver::Driver;
use staging::Staging;
use std::cell::RefCell;

/// Up to this size the driver's own copy is quicker than staging.
fn direct_bytes() -> usize {
    tune("T_DIRECT", 64 << 10)
}

pub struct Gpu {
    context: Context,
    staging: RefCell<Staging>,
    shared_opt_in: u32,
}

impl Gpu {
    pub fn open(driver: &'static Driver, ordinal: i32, properties: &Properties) -> Result<Self> {
        Ok(Self {
            context: Context::retain(driver, ordinal)?,
            staging: RefCell::new(Staging::new(driver.device_count as usize)),
            shared_opt_in: properties.shared_opt_in,
        })
    }

    /// Waits for earlier work where Ctrl-C is heard, which it is not inside a copy.
    fn settle(&self, stream: Handle) -> Result<context::Current> {
        let current = self.context.enter()?;
        if !current.is_done(Marker::Stream(stream))? {
            current.wait(Marker::Stream(stream))?;
        }
        Ok(current)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if let Ok(current) = self.context.enter() {
            self.staging.get_mut().release(&current);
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

    fn create_event(&self, timed: bool) -> Result<Handle> {
        self.context.enter()?.create_event(timed)
    }

    fn load(&self, code: &Code) -> Result<Function> {
        module::load(&self.context.enter()?, code, self.shared_opt_in)
    }

    fn create_graph(&self, nodes: &[Node]) -> Result<Handle> {
        graph::create(&self.context.enter()?, nodes)
    }

    fn instantiate(&self, graph: Handle) -> Result<Handle> {
        let current = self.context.enter()?;
        // SAFETY: the graph is alive.
        Ok(
            answer(|out| unsafe { current.api.cuGraphInstantiateWithFlags(out, graph as _, 0) })?
                as Handle,
        )
    }

    fn destroy(&self, resource: Resource) {
        if let Ok(current) = self.context.enter() {
            current.destroy(resource);
        }
    }

    fn submit(&self, stream: Handle, op: Op) -> Result<()> {
        self.context.enter()?.submit(stream, &op)
    }

    fn is_done(&self, marker: Marker) -> Result<bool> {
        self.context.enter()?.is_done(marker)
    }

    fn wait(&self, marker: Marker) -> Result<()> {
        self.context.enter()?.wait(marker)
    }

    fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64> {
        self.context.enter()?.elapsed_ms(start, end)
    }

    fn upload(&self, stream: Handle, dst: Address, ty: Type, source: &Source) -> Result<()> {
        let (current, bytes) = (self.settle(stream)?, source.len * ty.size());
        if bytes > direct_bytes() {
            return self
                .staging
                .borrow_mut()
                .upload(&self.context, dst, ty, source);
        }
        // The driver takes its own copy of ordinary memory before it returns.
        let send = |data: &[u8]| {
            current.submit(
                stream,
                &Op::Copy {
                    dst,
                    src: data.as_ptr() as Address,
                    bytes,
                },
            )
        };
        match source.bytes() {
            Some(data) if source.ty == ty => send(data),
            _ => send(&source.to_vec(ty)),
        }
    }

    fn download(&self, stream: Handle, src: Address, ty: Type, sink: &Sink) -> Result<()> {
        self.settle(stream)?;
        self.staging
            .borrow_mut()
            .download(&self.context, src, ty, sink)
    }

    fn pipeline(&self, stream: Handle, job: &Pipeline) -> Result<Vec<Span>> {
        self.settle(stream)?;
        pipeline::run(&self.context, &mut self.staging.borrow_mut(), stream, job)
    }

    fn plain_copy(&self, stream: Handle, device: Address, host: Plain) -> Result<()> {
        let current = self.settle(stream)?;
        let (dst, src, bytes) = match host {
            Plain::From(data) => (device, data.as_ptr() as Address, data.len()),
            Plain::Into(data) => (data.as_mut_ptr() as Address, device, data.len()),
        };
        current.submit(stream, &Op::Copy { dst, src, bytes })?;
        current.block_on(Marker::Stream(stream))
    }
}
