//! Finding out what a file is, before any card is given to it. This does not start CUDA.

use crate::backend::library::{self, file_of, foreign, symbol};
use crate::backend::routine::Maths;
use libloading::Library;
use parking_lot::Mutex;
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};

/// Each library that was opened, after the siblings that were opened for it. They stay open.
static OPENED: Mutex<Vec<Vec<Library>>> = Mutex::new(Vec::new());

pub struct Copy {
    pub path: PathBuf,
    /// Major, minor and patch.
    pub version: [c_int; 3],
}

/// Opens a path, or a bare name that the loader searches for. The `siblings` are paths of libraries
/// that it needs. They are opened first, or the loader might take the system's, of another version.
pub fn open(kind: Maths, name: &str, siblings: &[&str]) -> Result<Copy, String> {
    let is_new = |path: &&&str| !library::is_loaded(path.rsplit('/').next().unwrap_or(path));
    // SAFETY: the user vouches for the libraries by installing or naming them, and the function has
    // this signature in each.
    unsafe {
        // One that fails to open is missed by the library itself, which then says so.
        let siblings = siblings.iter().filter(is_new);
        let mut opened = Vec::from_iter(siblings.filter_map(|path| library::open(path).ok()));
        let library = library::open(name)?;
        let getter = format!("{}GetProperty", kind.name());
        let path = home_of(&library, &getter)
            .ok_or_else(|| format!("it is not {}: it lacks {getter}", kind.title(false)))?;
        check_halves(&library)?;
        let mut version = [0; 3];
        for (which, part) in (0..3 as c_int).zip(&mut version) {
            foreign!(&library, &getter => c_int, which, &raw mut *part);
        }
        opened.push(library);
        OPENED.lock().push(opened);
        Ok(Copy { path, version })
    }
}

/// Closes the last that `open` gave, so that its siblings do not stand in the way of another copy's.
pub fn close_last() {
    let opened = OPENED.lock().pop();
    opened.into_iter().flatten().rev().for_each(drop);
}

fn home_of(library: &Library, name: &str) -> Option<PathBuf> {
    // SAFETY: the address is not followed.
    unsafe { symbol::<*const c_void>(library, name) }.and_then(file_of)
}

/// cuBLAS works only with the cuBLASLt of its own build, but gets any that is loaded already.
fn check_halves(library: &Library) -> Result<(), String> {
    let halves = ["cublasCreate_v2", "cublasLtCreate"].map(|name| home_of(library, name));
    let [Some(blas), Some(found)] = halves else {
        return Ok(());
    };
    let size = |path: &Path| path.metadata().ok().map(|file| file.len());
    let own = blas.with_file_name(found.file_name().unwrap_or_default());
    match size(&own) == size(&found) {
        true => Ok(()),
        false => Err(format!(
            "it would be paired with the cuBLASLt of another build, at {}, which is loaded already",
            found.display()
        )),
    }
}
