//! Libraries that are opened at run time.

use libloading::Library;
use libloading::os::unix;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::path::PathBuf;

/// Opens a path, or a bare name that the loader searches for. A failure is the loader's own words.
///
/// # Safety
/// The library's initialisers run. The user vouches for it by installing or naming it.
pub unsafe fn open(name: &str) -> Result<Library, String> {
    unsafe { Library::new(name) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        cause.unwrap_or_else(|| error.to_string())
    })
}

/// The library that holds `address`.
pub fn file_of(address: *const c_void) -> Option<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills `info` when it succeeds, with a string that the loader keeps.
    unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| {
            CStr::from_ptr(info.assume_init().dli_fname)
                .to_string_lossy()
                .as_ref()
                .into()
        })
    }
}

/// Whether the loader has a library of this name already, and so would give no other for it.
pub fn is_loaded(name: &str) -> bool {
    // SAFETY: nothing is loaded, so no initialiser runs.
    unsafe { unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok()
}

/// The symbol of this name, in the library or in one that it depends on.
///
/// # Safety
/// `T` must be the symbol's type, and must not be used once the library is closed.
pub unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Option<T> {
    unsafe { library.get::<T>(name) }.ok().map(|found| *found)
}

/// Calls the C function `$name` of `$library`, which returns `$result`, or gives `None` if there is
/// none. Its parameters are taken to have the types of the arguments, so those must be exact.
macro_rules! foreign {
    ($library:expr, $name:expr => $result:ty $(, $argument:expr)*) => {
        $crate::backend::library::symbol::<
            unsafe extern "C" fn($($crate::backend::library::foreign!(@any $argument)),*) -> $result,
        >($library, $name)
        .map(|function| function($($argument),*))
    };
    (@any $argument:expr) => { _ };
}
pub(crate) use foreign;
