//! Element-wise kernels over R vectors and buffers.

use super::buffer::Buffer;
use super::copy::to_device;
use super::device::Device;
use super::kernel::Module;
use super::stream::{Label, Queue};
use super::{capture, profile};
use crate::backend::builtins::CONVERT;
use crate::backend::host::{Sink, Source};
use crate::backend::{Address, Builtin, Chunk, Handle, Launch, Op, Params, Pipeline, TILE};
use crate::element::Type;
use crate::error::Result;
use std::rc::Rc;

/// A list that a small call need not allocate.
pub type Few<T> = smallvec::SmallVec<[T; 8]>;

const GPU_BLOCK: usize = 256;

#[derive(Clone)]
pub enum Operand<'a> {
    Buffer(Rc<Buffer>),
    Host(Source<'a>),
}

impl Operand<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Buffer(buffer) => buffer.len,
            Self::Host(source) => source.len,
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Buffer(buffer) => buffer.ty,
            Self::Host(source) => source.ty,
        }
    }

    pub fn buffer(&self) -> Option<&Rc<Buffer>> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Host(_) => None,
        }
    }

    /// The values in a buffer of type `ty` on `device`, converted without a check.
    pub fn on_device(&self, device: &Rc<Device>, ty: Type) -> Result<Rc<Buffer>> {
        match self {
            Self::Host(source) => to_device(device, source, ty),
            Self::Buffer(buffer) if buffer.ty == ty => Ok(buffer.clone()),
            Self::Buffer(buffer) => {
                let out = Buffer::pooled(device, ty, buffer.len)?;
                let words = [
                    buffer.len as u64,
                    buffer.ty as u64,
                    buffer.address()?,
                    ty as u64,
                    out.address()?,
                ];
                enqueue_builtin(device, &CONVERT, buffer.len, &words, &[buffer, &out])?;
                Ok(out)
            }
        }
    }
}

/// How to launch an element-wise kernel on its device. Unlike a module, threads can share it.
#[derive(Clone, Copy)]
pub struct Tiling {
    function: Handle,
    threads: usize,
    per_block: usize,
}

impl Tiling {
    /// On a GPU each thread takes `per_thread` elements. On the CPU a block is one thread.
    pub fn new(device: &Device, module: &Module, per_thread: usize) -> Self {
        let (threads, per_block) = if device.is_cpu() {
            (1, TILE)
        } else {
            (GPU_BLOCK, GPU_BLOCK * per_thread)
        };
        Self {
            function: module.function.handle,
            threads,
            per_block,
        }
    }

    pub fn launch(self, len: usize, params: Params) -> Launch {
        let blocks =
            u32::try_from(len.div_ceil(self.per_block)).expect("a buffer that fits a device");
        Launch {
            function: self.function,
            grid: [blocks, 1, 1],
            block: [self.threads as u32, 1, 1],
            shared: 0,
            params,
        }
    }
}

/// Queues a built-in with a thread an element, in the current stream.
pub fn enqueue_builtin(
    device: &Rc<Device>,
    builtin: &'static Builtin,
    len: usize,
    words: &[u64],
    buffers: &[&Rc<Buffer>],
) -> Result<()> {
    if len == 0 {
        return Ok(());
    }
    let module = device.builtin(builtin)?;
    let launch = Tiling::new(device, &module, 1).launch(len, Params::of_struct(words));
    Queue::new(device, None).enqueue(Op::Launch(launch), Label::Kernel(module), buffers)
}

/// One kernel over `len` elements.
pub struct Map<'a> {
    pub device: &'a Rc<Device>,
    pub module: &'a Rc<Module>,
    pub len: usize,
    pub per_thread: usize,
    /// Each with the type that the kernel reads it as. A buffer may be of length 1, if the kernel
    /// knows; an R vector is of length `len`.
    pub inputs: &'a [(Operand<'a>, Type)],
    /// Other buffers whose addresses `params` uses.
    pub extras: &'a [&'a Rc<Buffer>],
    pub params: &'a (dyn Fn(&Chunk) -> Params + Sync),
}

impl Map<'_> {
    fn tiling(&self) -> Tiling {
        Tiling::new(self.device, self.module, self.per_thread)
    }

    /// Queues one launch, into new buffers of these types.
    pub fn to_buffers(&self, types: &[Type]) -> Result<Vec<Rc<Buffer>>> {
        let outputs = types
            .iter()
            .map(|&ty| Buffer::pooled(self.device, ty, self.len));
        let inputs = self
            .inputs
            .iter()
            .map(|(operand, ty)| operand.on_device(self.device, *ty));
        let buffers = outputs.chain(inputs).collect::<Result<Few<_>>>()?;
        if self.len > 0 {
            let addresses = buffers
                .iter()
                .map(|buffer| buffer.address())
                .collect::<Result<Few<Address>>>()?;
            let (outputs, inputs) = addresses.split_at(types.len());
            let launch = self.tiling().launch(
                self.len,
                (self.params)(&Chunk {
                    start: 0,
                    len: self.len,
                    inputs,
                    outputs,
                }),
            );
            let used: Few<_> = buffers.iter().chain(self.extras.iter().copied()).collect();
            Queue::new(self.device, None).enqueue(
                Op::Launch(launch),
                Label::Kernel(self.module.clone()),
                &used,
            )?;
        }
        Ok(buffers.into_iter().take(types.len()).collect())
    }

    /// Streams R vectors through the device in chunks. Each output is given with the type that the
    /// kernel writes it as.
    pub fn to_host(&self, outputs: &[(Sink, Type)]) -> Result<()> {
        let device = self.device;
        capture::forbid_on(device, "A computation on R vectors (unlike one on buffers)")?;
        let inputs = self.inputs.iter().map(|(operand, ty)| match operand {
            Operand::Host(source) if source.len == self.len => (*source, *ty),
            _ => panic!("a pipeline takes whole R vectors"),
        });
        let inputs: Vec<_> = inputs.collect();
        assert!(outputs.iter().all(|(sink, _)| sink.len == self.len));
        if self.len == 0 {
            return Ok(());
        }
        let (tiling, params) = (self.tiling(), self.params);
        let launch = &|chunk: &Chunk| tiling.launch(chunk.len, params(chunk));
        let job = Pipeline {
            len: self.len,
            inputs: &inputs,
            outputs,
            launch,
            traced: profile::is_open(),
        };
        device.finish()?;
        let stream = device.join_all()?;
        let spans = device.call_with_room(|backend| {
            device.busy.set(true);
            device.suspect(&self.module.name);
            backend.pipeline(stream, &job)
        })?;
        device.note_idle();
        profile::add_spans(device, &self.module.name, spans);
        Ok(())
    }
}
