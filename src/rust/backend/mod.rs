//! What a device must do. The rules about when it may be asked are in `runtime`.
//!
//! Addresses and handles are plain numbers. A back end trusts them: the runtime passes only
//! those that the same back end made and that are still alive, with ranges in bounds.

pub mod builtins;
pub mod command;
pub mod cpu;
pub mod cuda;
pub mod host;
pub mod process;
pub mod random;
pub mod reduce;
pub mod workers;

use crate::element::Type;
use crate::error::Result;
use host::{Sink, Source};
use smallvec::{SmallVec, smallvec};
use std::time::{Duration, Instant};

pub type Address = u64;
pub type Handle = usize;

/// The CPU device's number, as in CUDA.
pub const CPU: i32 = -1;

/// Elements that one block of an element-wise kernel covers on the CPU device.
pub const TILE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Device,
    Pinned,
}

/// Anything that has to be given back. Declared in an order that is safe to destroy in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Instance(Handle),
    Graph(Handle),
    Event(Handle),
    Stream(Handle),
    Module(Handle),
    Memory(Address),
    Pinned(Address),
}

/// A point in the device's work that can be waited for.
#[derive(Clone, Copy)]
pub enum Marker {
    Stream(Handle),
    Event(Handle),
}

/// A kernel that ships with cur. It takes one struct of 8-byte fields.
pub struct Builtin {
    /// The `extern "C"` entry in `ptx`.
    pub name: &'static str,
    pub ptx: &'static str,
    /// Runs one block on the CPU device, given the struct's address and the block's index.
    pub cpu: unsafe fn(params: *const u64, block: usize),
}

pub enum Code<'a> {
    Builtin(&'static Builtin),
    /// A cubin or PTX for a GPU, a shared object for the CPU.
    Image {
        bytes: &'a [u8],
        entry: &'a str,
    },
}

#[derive(Clone, Copy)]
pub struct Function {
    pub module: Handle,
    pub handle: Handle,
    pub registers: Option<u32>,
    pub static_shared: Option<u32>,
    pub max_threads: u32,
    /// The block size with the best occupancy.
    pub best_threads: u32,
}

/// So many arguments need no allocation.
const INLINE_PARAMS: usize = 8;

/// A kernel's arguments, each starting on an 8-byte boundary.
#[derive(Clone, Default)]
pub struct Params {
    words: SmallVec<[u64; INLINE_PARAMS]>,
    starts: SmallVec<[u32; INLINE_PARAMS]>,
}

impl Params {
    /// The single struct that a built-in takes.
    pub fn of_struct(words: &[u64]) -> Self {
        Self {
            words: words.into(),
            starts: smallvec![0],
        }
    }

    /// Adds an argument of up to 8 bytes, held in the word's low end.
    pub fn push(&mut self, word: u64) {
        self.starts.push(self.words.len() as u32);
        self.words.push(word);
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.starts.push(self.words.len() as u32);
        self.words.extend(bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        }));
    }

    fn pointers(&self) -> SmallVec<[*const u64; INLINE_PARAMS]> {
        self.starts
            .iter()
            .map(|&start| self.words[start as usize..].as_ptr())
            .collect()
    }
}

#[derive(Clone)]
pub struct Launch {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub params: Params,
}

/// One entry in a stream.
#[derive(Clone)]
pub enum Op {
    Copy {
        dst: Address,
        src: Address,
        bytes: usize,
    },
    Fill {
        dst: Address,
        value: u8,
        bytes: usize,
    },
    Launch(Launch),
    Record(Handle),
    Await(Handle),
    Replay(Handle),
}

/// A node of a graph. It runs after the earlier nodes that `after` lists.
pub struct Node {
    pub op: Op,
    pub after: Vec<usize>,
}

/// One piece of a map, with the device address of that piece of each input and output.
pub struct Chunk<'a> {
    pub start: usize,
    pub len: usize,
    pub inputs: &'a [Address],
    pub outputs: &'a [Address],
}

/// An element-wise kernel from host memory to host memory. Each input and output comes with the
/// type that the kernel has for it.
pub struct Pipeline<'a> {
    pub len: usize,
    pub inputs: &'a [(Source<'a>, Type)],
    pub outputs: &'a [(Sink<'a>, Type)],
    pub launch: &'a (dyn Fn(&Chunk) -> Launch + Sync),
    /// Whether to report spans.
    pub traced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Upload,
    Download,
    DeviceCopy,
    HostCopy,
    Fill,
    Kernel,
}

/// When one step of a pipeline ran.
pub struct Span {
    pub activity: Activity,
    pub bytes: usize,
    pub lane: usize,
    pub start: Instant,
    pub duration: Duration,
}

#[derive(Clone, Copy)]
pub struct MemoryInfo {
    pub free: usize,
    pub total: usize,
}

/// What can be known of a device without opening it. `None` where the CPU has no such thing.
#[derive(Clone)]
pub struct Properties {
    pub name: String,
    pub uuid: Option<String>,
    pub pci_bus_id: Option<String>,
    pub total_memory: usize,
    pub compute_capability: Option<(u32, u32)>,
    pub multiprocessors: u32,
    pub max_threads: u32,
    pub max_block: [u32; 3],
    pub max_grid: [u32; 3],
    pub shared_per_block: u32,
    pub shared_opt_in: u32,
    /// Further attributes, under their names in `cudaDeviceProp`.
    pub details: Vec<(&'static str, Option<i32>)>,
}

pub trait Backend {
    fn memory_info(&self) -> Result<MemoryInfo>;
    /// Fails with `Kind::Memory` when there is no room.
    fn allocate(&self, bytes: usize, space: Space) -> Result<Address>;
    fn create_stream(&self) -> Result<Handle>;
    fn create_event(&self, timed: bool) -> Result<Handle>;
    fn load(&self, code: &Code) -> Result<Function>;
    fn create_graph(&self, nodes: &[Node]) -> Result<Handle>;
    fn instantiate(&self, graph: Handle) -> Result<Handle>;
    /// Memory and modules are destroyed only while no queued work uses them.
    fn destroy(&self, resource: Resource);

    fn submit(&self, stream: Handle, op: Op) -> Result<()>;
    /// Makes sure that the work up to `marker` is under way.
    fn start(&self, _marker: Marker) -> Result<()> {
        Ok(())
    }
    fn is_done(&self, marker: Marker) -> Result<bool>;
    /// Ctrl-C ends the wait, not the work.
    fn wait(&self, marker: Marker) -> Result<()>;
    /// Drops unfinished work, where the device can.
    fn cancel(&self) {}
    /// Reads pinned memory that no queued work is using.
    fn read_pinned(&self, address: Address, out: &mut [u8]) {
        // SAFETY: pinned memory is the host's own, on either back end.
        out.copy_from_slice(unsafe { std::slice::from_raw_parts(address as *const u8, out.len()) });
    }
    fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64>;

    // These four take the default stream, which follows all other work. They are done with
    // the host's memory when they return.

    /// Writes `source`, converted to `ty`.
    fn upload(&self, stream: Handle, dst: Address, ty: Type, source: &Source) -> Result<()>;
    /// Fills `sink` from elements of type `ty`.
    fn download(&self, stream: Handle, src: Address, ty: Type, sink: &Sink) -> Result<()>;
    fn pipeline(&self, stream: Handle, job: &Pipeline) -> Result<Vec<Span>>;
    /// The driver's own copy of ordinary memory, for benchmarks to compare with.
    fn plain_copy(&self, stream: Handle, device: Address, host: host::Plain) -> Result<()>;
}
