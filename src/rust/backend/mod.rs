//! What a device must do. The rules about when it may be asked are in `runtime`.

pub mod background;
pub mod blas;
pub mod command;
pub mod cpu;
pub mod cuda;
mod handles;
pub mod host;
pub mod library;
pub mod limits;
pub mod process;
pub mod routine;
pub mod workers;

use crate::element::Type;
use crate::error::Result;
use host::{Sink, Source};
use smallvec::SmallVec;
use std::ffi::c_void;
use std::ops::Range;
use std::time::{Duration, Instant};

pub use handles::{Address, Handle};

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

/// One block of a launch on the CPU device.
#[derive(Clone, Copy)]
pub struct Block {
    pub index: usize,
    /// How many blocks the launch has.
    pub count: usize,
}

impl Block {
    /// This block's elements of `0..len`, when the launch has a block for every `TILE`.
    pub fn tile(self, len: usize) -> Range<usize> {
        self.run_of(TILE, len)
    }

    /// This block's elements of `0..len`, when all blocks take equal shares.
    pub fn share(self, len: usize) -> Range<usize> {
        self.run_of(len.div_ceil(self.count), len)
    }

    fn run_of(self, size: usize, len: usize) -> Range<usize> {
        (self.index * size).min(len)..((self.index + 1) * size).min(len)
    }
}

/// The Rust code that does a built-in kernel's work on the CPU device, one block at a call.
///
/// # Safety
/// `params` points to the kernel's struct, whose pointers are valid for the block's elements.
pub type Twin = unsafe fn(params: *const c_void, block: Block);

pub enum Code<'a> {
    /// A kernel that ships with cur. It takes one struct of 8-byte fields.
    Builtin {
        ptx: &'static str,
        entry: &'a str,
        twin: Twin,
    },
    /// A cubin or PTX for a GPU, a shared object for the CPU.
    Image { bytes: &'a [u8], entry: &'a str },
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
    /// Whether its blocks wait for each other, and so must all run at once.
    pub cooperative: bool,
    /// One for each of `FUNCTION_DETAILS`.
    pub details: [Option<i32>; FUNCTION_DETAILS.len()],
}

/// Attributes that cur only reports, under their names in `cudaFuncAttributes`.
pub const FUNCTION_DETAILS: [&str; 4] = [
    "constSizeBytes",
    "localSizeBytes",
    "ptxVersion",
    "binaryVersion",
];

impl Function {
    /// The most dynamic shared memory that a launch may ask for.
    pub fn shared_room(&self, limits: &Properties) -> u32 {
        limits
            .shared_opt_in
            .saturating_sub(self.static_shared.unwrap_or(0))
    }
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
    /// Makes the arguments so far the fields of a single one, as a built-in takes them.
    pub fn join_into_struct(&mut self) {
        self.starts.truncate(1);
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

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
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
    /// As for `Function`.
    pub cooperative: bool,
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
    /// Whether its memory is the host's own, as on the CPU device and on an integrated card.
    pub shares_host_memory: bool,
    pub compute_capability: Option<(u32, u32)>,
    pub multiprocessors: u32,
    pub max_threads: u32,
    pub max_block: [u32; 3],
    pub max_grid: [u32; 3],
    pub shared_per_block: u32,
    pub shared_opt_in: u32,
    /// One for each of `DETAILS`.
    pub details: [Option<i32>; DETAILS.len()],
}

/// Attributes that cur only reports, under their names in `cudaDeviceProp`.
pub const DETAILS: [&str; 10] = [
    "warpSize",
    "regsPerBlock",
    "maxThreadsPerMultiProcessor",
    "totalConstMem",
    "l2CacheSize",
    "clockRate",
    "memoryClockRate",
    "memoryBusWidth",
    "asyncEngineCount",
    "ECCEnabled",
];

/// What `smi()` reads of a device from moment to moment. `None` could not be read.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub memory_used: Option<f64>,
    pub memory_total: Option<f64>,
    pub utilization: Option<f64>,
    pub temperature: Option<f64>,
    pub power: Option<f64>,
}

/// # Safety
/// Addresses and handles are plain numbers, which a back end follows without a check. So every
/// unsafe method has one contract: each handle that it is given, inside an `Op` too, was made by
/// this back end and has not been destroyed; each range of addresses lies in one live allocation;
/// a launch has the arguments that its kernel takes; and all this stays true until the work is done.
pub trait Backend {
    fn memory_info(&self) -> Result<MemoryInfo>;
    /// Fails with `Kind::Memory` when there is no room.
    fn allocate(&self, bytes: usize, space: Space) -> Result<Address>;
    fn create_stream(&self) -> Result<Handle>;
    /// A lower number is more urgent. A device that has no priorities ignores it.
    fn create_stream_with_priority(&self, _priority: i32) -> Result<Handle> {
        self.create_stream()
    }
    fn create_event(&self, timed: bool) -> Result<Handle>;
    fn load(&self, code: &Code) -> Result<Function>;
    /// Another kernel of a loaded image.
    unsafe fn find_function(&self, module: Handle, entry: &str) -> Result<Function>;
    /// The address of a loaded image's variable, and its size in bytes.
    unsafe fn find_variable(&self, module: Handle, symbol: &str) -> Result<(Address, usize)>;
    /// How many blocks of a size that the kernel allows one multiprocessor holds at a time.
    unsafe fn occupancy(&self, function: Handle, threads: usize, shared: usize) -> Result<usize>;
    /// `varying` lists some of the launches, in order. Gives the graph, and a handle for each of those.
    unsafe fn create_graph(
        &self,
        nodes: &[Node],
        varying: &[usize],
    ) -> Result<(Handle, Vec<Handle>)>;
    unsafe fn instantiate(&self, graph: Handle) -> Result<Handle>;
    /// Changes the arguments of a varying node, for the instance's later launches only. The graph
    /// that it was made from must still exist.
    unsafe fn set_launch(&self, instance: Handle, node: Handle, launch: Launch) -> Result<()>;
    /// Memory and modules must not be in use by queued work.
    unsafe fn destroy(&self, resource: Resource);

    unsafe fn submit(&self, stream: Handle, op: Op) -> Result<()>;
    /// Like `submit`, for the library at `path`. It may wait, and fails with `Kind::Memory` for no
    /// room. Given no workspace, it only says how many bytes of one the routine needs.
    unsafe fn run_routine(
        &self,
        stream: Handle,
        routine: &routine::Routine,
        path: &str,
        workspace: Option<routine::Workspace>,
    ) -> Result<usize>;
    /// Makes sure that the work up to `marker` is under way.
    unsafe fn start(&self, _marker: Marker) -> Result<()> {
        Ok(())
    }
    unsafe fn is_done(&self, marker: Marker) -> Result<bool>;
    /// Whether the stream's work is done. A failure is left for the next call to report.
    unsafe fn has_ended(&self, stream: Handle) -> bool {
        unsafe { self.is_done(Marker::Stream(stream)) }.unwrap_or(false)
    }
    /// Ctrl-C ends the wait, not the work.
    unsafe fn wait(&self, marker: Marker) -> Result<()>;
    /// Drops unfinished work, where the device can.
    fn cancel(&self) {}
    unsafe fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64>;

    // These four take the default stream, which follows all other work. They are done with
    // the host's memory when they return.

    /// Writes `source`, converted to `ty`.
    unsafe fn upload(&self, stream: Handle, dst: Address, ty: Type, source: &Source) -> Result<()>;
    /// Fills `sink` from elements of type `ty`.
    unsafe fn download(&self, stream: Handle, src: Address, ty: Type, sink: &Sink) -> Result<()>;
    unsafe fn pipeline(&self, stream: Handle, job: &Pipeline) -> Result<Vec<Span>>;
    /// The driver's own copy of ordinary memory, for benchmarks to compare with.
    unsafe fn plain_copy(&self, stream: Handle, device: Address, host: host::Plain) -> Result<()>;
}
