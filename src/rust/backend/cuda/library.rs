//! One of NVIDIA's optional libraries, opened at run time.

use libloading::Library;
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
