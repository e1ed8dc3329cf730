//! Loading kernels on the CPU: built-ins, and shared objects made by R's C++ compiler.

use super::kernel::Kernel;
use crate::backend::{Address, Code, Function, Handle};
use crate::error::{Error, Result};
use libloading::Library;
use std::collections::LinkedList;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Only R's thread uses a module. Workers use its kernels, which never move.
#[derive(Default)]
struct Module {
    library: Option<Library>,
    kernels: LinkedList<Kernel>,
}

/// `cur_cpu::Variable` in a shared object.
#[derive(Clone, Copy)]
#[repr(C)]
struct Variable {
    address: Address,
    bytes: usize,
}

impl Module {
    /// # Safety
    /// `T` is the symbol's type.
    unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T> {
        let library = self.library.as_ref();
        let library = library.ok_or_else(|| Error::internal("a built-in has no symbols"))?;
        Ok(*unsafe { library.get::<T>(name) }.map_err(|cause| cannot_load(&cause))?)
    }

    fn add(&mut self, kernel: Kernel) -> Function {
        self.kernels.push_back(kernel);
        Function {
            module: &raw mut *self as Handle,
            handle: std::ptr::from_ref(self.kernels.back().expect("just added")) as Handle,
            registers: None,
            static_shared: None,
            max_threads: 1024,
            best_threads: 256,
            cooperative: false,
            details: Default::default(),
        }
    }
}

fn cannot_load(cause: &dyn std::error::Error) -> Error {
    let cause = cause.source().unwrap_or(cause);
    Error::unsupported(format!(
        "The CPU device could not load the kernel ({cause}). Run it on a GPU."
    ))
}

pub fn load(code: &Code) -> Result<Function> {
    let mut module = Box::<Module>::default();
    let kernel = match *code {
        Code::Builtin { twin, .. } => Kernel::Builtin(twin),
        Code::Image { bytes, entry } => {
            module.library = Some(open(bytes).map_err(|cause| cannot_load(&*cause))?);
            // SAFETY: an entry has the agreed type.
            Kernel::Compiled(unsafe { module.symbol(entry) }?)
        }
    };
    Ok(Box::leak(module).add(kernel))
}

pub unsafe fn find_function(module: Handle, entry: &str) -> Result<Function> {
    // SAFETY: the module is loaded, and an entry has the agreed type.
    unsafe {
        let module = &mut *(module as *mut Module);
        Ok(module.add(Kernel::Compiled(module.symbol(entry)?)))
    }
}

pub unsafe fn find_variable(module: Handle, symbol: &str) -> Result<(Address, usize)> {
    // SAFETY: the module is loaded, and R gives only the symbols that it defined as these.
    let variable = unsafe { *(*(module as *const Module)).symbol::<*const Variable>(symbol)? };
    Ok((variable.address, variable.bytes))
}

/// Loads from memory, so that it needs no folder that is both writable and executable.
fn open(image: &[u8]) -> std::result::Result<Library, Box<dyn std::error::Error>> {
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
    // SAFETY: a kernel is trusted native code.
    Ok(unsafe { Library::new(format!("/proc/self/fd/{padding}{}", file.as_raw_fd())) }?)
}

/// # Safety
/// `module` came from `load`, and nothing uses it any more.
pub unsafe fn unload(module: Handle) {
    drop(unsafe { Box::from_raw(module as *mut Module) });
}
