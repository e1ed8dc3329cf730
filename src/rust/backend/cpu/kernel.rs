//! Running kernels on the CPU.

use crate::backend::workers::STACK_BYTES;
use crate::backend::{Block, Launch, Twin};
use crate::error::{Error, Result};
use parking_lot::Mutex;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Release};
use std::thread;

/// `struct cur_launch` in a compiled kernel.
#[repr(C)]
pub struct Geometry {
    args: *const *const u64,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
    /// In a cooperative launch, how many grid barriers each block has reached.
    progress: *const AtomicU64,
}

/// Runs blocks `first..end`. Gives 0, 1 for a trap, or 2 for something that the CPU cannot run.
pub type Entry = unsafe extern "C" fn(launch: *const Geometry, first: u64, end: u64) -> c_int;

unsafe extern "C" {
    /// See `src/guard.c`.
    fn cur_run_guarded(entry: Entry, launch: *const Geometry, first: u64, end: u64) -> c_int;
}

pub enum Kernel {
    Builtin(Twin),
    Compiled(Entry),
}

/// How many blocks of a cooperative launch count as resident for each of the device's threads.
pub const RESIDENT_BLOCKS: usize = 32;

unsafe fn kernel_of(launch: &Launch) -> &Kernel {
    unsafe { &*(launch.function as *const Kernel) }
}

pub unsafe fn is_builtin(launch: &Launch) -> bool {
    matches!(unsafe { kernel_of(launch) }, Kernel::Builtin(_))
}

pub fn blocks(launch: &Launch) -> usize {
    launch.grid.iter().map(|&extent| extent as usize).product()
}

/// The threads that are inside a compiled kernel now.
#[derive(Default)]
pub struct KernelThreads(Mutex<Vec<libc::pthread_t>>);

impl KernelThreads {
    /// Runs some blocks of a launch on this thread, which for a compiled kernel must be a worker.
    pub unsafe fn run(&self, launch: &Launch, blocks: Range<usize>) -> Result<()> {
        unsafe { self.run_blocks(launch, blocks, &[]) }
    }

    /// Runs a cooperative launch. Shared memory is thread-local, so each block needs a thread.
    pub unsafe fn run_together(&self, launch: &Launch) -> Result<()> {
        let progress: Vec<_> = (0..blocks(launch)).map(|_| AtomicU64::new(0)).collect();
        // However a block ends, or if it never starts, the others must not wait for it.
        let end = |block: usize| progress[block].store(u64::MAX, Release);
        let run = |block: usize| {
            let outcome = unsafe { self.run_blocks(launch, block..block + 1, &progress) };
            end(block);
            outcome
        };
        thread::scope(|scope| {
            let start = |block| {
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                builder.spawn_scoped(scope, move || run(block)).map_err(|cause| {
                    end(block);
                    Error::memory(format!(
                        "A block could not be given a thread ({cause}), so the kernel's results are not valid. Launch fewer blocks."
                    ))
                })
            };
            let threads: Vec<_> = (0..progress.len()).map(start).collect();
            threads.into_iter().try_for_each(|thread| {
                thread?
                    .join()
                    .map_err(|_| Error::internal("a kernel panicked"))?
            })
        })
    }

    unsafe fn run_blocks(
        &self,
        launch: &Launch,
        blocks: Range<usize>,
        progress: &[AtomicU64],
    ) -> Result<()> {
        let args = launch.params.pointers();
        let entry = match *unsafe { kernel_of(launch) } {
            Kernel::Compiled(entry) => entry,
            Kernel::Builtin(twin) => {
                let count = self::blocks(launch);
                blocks.for_each(|index| unsafe { twin(args[0].cast(), Block { index, count }) });
                return Ok(());
            }
        };
        let geometry = Geometry {
            args: args.as_ptr(),
            grid: launch.grid,
            block: launch.block,
            shared: launch.shared,
            progress: progress
                .first()
                .map_or(std::ptr::null(), |_| progress.as_ptr()),
        };
        // SAFETY: pthread_self has no preconditions.
        let thread = unsafe { libc::pthread_self() };
        self.0.lock().push(thread);
        let status =
            unsafe { cur_run_guarded(entry, &geometry, blocks.start as u64, blocks.end as u64) };
        self.0.lock().retain(|&other| other != thread);
        match -status {
            0 | libc::SIGURG => Ok(()),
            -2 => Err(Error::unsupported(
                "A kernel did something that the CPU device cannot run, so its results are not valid. Run it on a GPU.",
            )),
            libc::SIGSEGV | libc::SIGBUS => Err(Error::fault("A kernel used an invalid address")),
            libc::SIGFPE => Err(Error::fault("A kernel divided an integer by zero")),
            _ => Err(Error::fault(
                "A kernel trapped, or an assertion failed in it",
            )),
        }
    }

    /// Jumps out of those kernels. The last resort for one that is stuck in a single block.
    pub fn abort(&self) {
        for &thread in self.0.lock().iter() {
            // SAFETY: a thread stays listed only while it is alive.
            unsafe { libc::pthread_kill(thread, libc::SIGURG) };
        }
    }
}
