//! cuBLAS 11 to 13, opened by path. R decides where to look, as it does for NVRTC.

use super::context::Current;
use super::library::{self, file_of};
use crate::backend::blas::{Product, blas_integer};
use crate::backend::{Address, Handle};
use crate::element::Type;
use crate::error::{Error, Result};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;

const NOT_INITIALIZED: c_int = 1;
const ALLOC_FAILED: c_int = 3;

/// For each factor, whether to transpose it; the three extents; and then the scale, the factors,
/// the scale of what the result holds already, and the result, each matrix with its leading dimension.
#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int, &T, Address, c_int, Address, c_int, &T, Address, c_int,
) -> c_int;

pub struct Cublas {
    pub path: PathBuf,
    pub version: (i32, i32),
    create: unsafe extern "C" fn(&mut Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, Handle) -> c_int,
    set_workspace: unsafe extern "C" fn(Handle, Address, usize) -> c_int,
    sgemm: Gemm<f32>,
    dgemm: Gemm<f64>,
}

impl Cublas {
    /// Opens a path, or a bare name that the loader searches for. It does not start CUDA.
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: the user vouches for the library by installing or naming it, and the signatures
        // are its own. It is never closed once it is known to be cuBLAS.
        unsafe {
            let library = library::open(name).map_err(Error::driver)?;
            let get_property: unsafe extern "C" fn(c_int, &mut c_int) -> c_int =
                symbol(&library, "cublasGetProperty")?;
            let (mut major, mut minor) = (0, 0);
            get_property(0, &mut major);
            get_property(1, &mut minor);
            let cublas = Self {
                path: file_of(get_property as *const c_void).unwrap_or_else(|| name.into()),
                version: (major, minor),
                create: symbol(&library, "cublasCreate_v2")?,
                destroy: symbol(&library, "cublasDestroy_v2")?,
                set_stream: symbol(&library, "cublasSetStream_v2")?,
                set_workspace: symbol(&library, "cublasSetWorkspace_v2")?,
                sgemm: symbol(&library, "cublasSgemm_v2")?,
                dgemm: symbol(&library, "cublasDgemm_v2")?,
            };
            std::mem::forget(library);
            Ok(cublas)
        }
    }

    fn check(&self, status: c_int) -> Result<()> {
        let failure = |remedy| {
            format!(
                "cuBLAS, at {}, failed with status {status}. {remedy}, or use cur's own kernels \
                 with options(cur.cublas = FALSE).",
                self.path.display()
            )
        };
        let error = match status {
            0 => return Ok(()),
            // A handle fails to start when the card has no room for it.
            NOT_INITIALIZED | ALLOC_FAILED => Error::memory(failure("Free memory on the card")),
            _ => Error::driver(failure("Install a version that supports this card")),
        };
        Err(error.with("cublas_status", status.into()))
    }
}

/// # Safety
/// `T` must be the symbol's type, and must not be used once the library is closed.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    let lacking = |_| Error::driver(format!("it is not cuBLAS 11.1 or later: it lacks {name}"));
    Ok(*unsafe { library.get::<T>(name) }.map_err(lacking)?)
}

/// A handle of cuBLAS, in the context that was current when it was made.
pub struct Session {
    /// As it was asked for.
    pub name: String,
    cublas: Cublas,
    handle: Handle,
}

impl Session {
    pub fn start(_current: &Current, name: &str) -> Result<Self> {
        let (cublas, mut handle) = (Cublas::open(name)?, 0);
        // SAFETY: the answer goes to a live handle.
        cublas.check(unsafe { (cublas.create)(&mut handle) })?;
        Ok(Self {
            name: name.into(),
            cublas,
            handle,
        })
    }

    /// A failure here is a fault's echo, which the next call reports.
    pub fn end(self, _current: &Current) {
        // SAFETY: this was the handle's only owner, and cuBLAS waits for its work.
        unsafe { (self.cublas.destroy)(self.handle) };
    }

    /// By default cuBLAS uses no atomics and no lower precision. With a workspace of the same size,
    /// it then gives the same bits on every run.
    pub unsafe fn multiply(&self, _: &Current, stream: Handle, product: &Product) -> Result<()> {
        let (cublas, [(a, a_lines), (b, b_lines)]) = (&self.cublas, product.factors);
        let [m, n, k] = [a_lines.count, b_lines.count, product.depth].map(blas_integer);
        let [(a_is_column, lda), (b_is_column, ldb)] =
            [a_lines, b_lines].map(|lines| lines.for_blas(product.depth));
        let [turn_a, turn_b] = [a_is_column, !b_is_column].map(c_int::from);
        let (handle, out, (workspace, bytes)) = (self.handle, product.out, product.workspace);
        unsafe {
            // Setting the stream forgets the workspace, so it comes first.
            cublas.check((cublas.set_stream)(handle, stream))?;
            cublas.check((cublas.set_workspace)(handle, workspace, bytes))?;
            cublas.check(if product.ty == Type::Float {
                (cublas.sgemm)(
                    handle, turn_a, turn_b, m, n, k, &1.0, a, lda, b, ldb, &0.0, out, m,
                )
            } else {
                (cublas.dgemm)(
                    handle, turn_a, turn_b, m, n, k, &1.0, a, lda, b, ldb, &0.0, out, m,
                )
            })
        }
    }
}
