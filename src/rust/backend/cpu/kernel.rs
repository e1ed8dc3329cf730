//! Kernels on the CPU: built-ins, and shared objects made by R's C++ compiler.

use crate::backend::{Block, Code, Function, Handle, Launch, Twin};
use crate::error::{Error, Result};
use libloading::Library;
use parking_lot::Mutex;
use std::ffi::c_int;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `struct cur_launch` in a compiled kernel.
#[repr(C)]
struct Geometry {
    args: *const *const u64,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
}

/// Runs blocks `first..end`. Gives 0, 1 for a trap, or 2 for something that the CPU cannot run.
type Entry = unsafe extern "C" fn(launch: *const Geometry, first: u64, end: u64) -> c_int;

unsafe extern "C" {
    /// See `src/guard.c`.
    fn cur_run_guarded(entry: Entry, launch: *const Geometry, first: u64, end: u64) -> c_int;
}

enum Kernel {
    Builtin(Twin),
    Compiled { entry: Entry, _library: Library },
}

pub fn load(code: &Code) -> Result<Function> {
    let kernel = match *code {
        Code::Builtin { twin, .. } => Kernel::Builtin(twin),
        Code::Image { bytes, entry } => open(bytes, entry).map_err(|cause| {
            let cause = cause
                .source()
                .map_or(cause.to_string(), ToString::to_string);
            Error::unsupported(format!(
                "The CPU device could not load the kernel ({cause}). Run it on a GPU."
            ))
        })?,
    };
    let limits = match *code {
        Code::Image { bytes, .. } => stated_limits(bytes),
        Code::Builtin { .. } => None,
    };
    let max_threads = limits.map_or(1024, |(threads, _)| threads);
    let handle = Box::into_raw(Box::new(kernel)) as Handle;
    Ok(Function {
        module: handle,
        handle,
        registers: None,
        static_shared: limits.map(|(_, shared)| shared),
        max_threads,
        best_threads: max_threads.min(256),
    })
}

/// The largest block and the static shared memory, which R appends to a user's kernel.
fn stated_limits(image: &[u8]) -> Option<(u32, u32)> {
    let (rest, shared) = image.strip_suffix(b"<limits>")?.split_last_chunk()?;
    let threads = u32::from_le_bytes(*rest.last_chunk()?);
    Some((threads.max(1), u32::from_le_bytes(*shared)))
}

/// Loads from memory, so that it needs no folder that is both writable and executable.
fn open(image: &[u8], entry: &str) -> std::result::Result<Kernel, Box<dyn std::error::Error>> {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"cur-kernel".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(image)?;
    // The loader knows a library by its path, and descriptors are reused: spell each path anew.
    let padding = format!("{:b}", LOADS.fetch_add(1, Relaxed))
        .replace('0', "./")
        .replace('1', ".//");
    // SAFETY: a kernel is trusted native code, and its entry has the agreed type.
    unsafe {
        let library = Library::new(format!("/proc/self/fd/{padding}{}", file.as_raw_fd()))?;
        Ok(Kernel::Compiled {
            entry: *library.get(entry)?,
            _library: library,
        })
    }
}

/// # Safety
/// `module` came from `load`, and nothing uses it any more.
pub unsafe fn unload(module: Handle) {
    drop(unsafe { Box::from_raw(module as *mut Kernel) });
}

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
        let args = launch.params.pointers();
        let entry = match *unsafe { kernel_of(launch) } {
            Kernel::Compiled { entry, .. } => entry,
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
