//! One library as one card uses it.

use crate::backend::cuda::context::Current;
use crate::backend::routine::Maths;
use crate::backend::{Handle, library};
use crate::error::{Error, Result};
use libloading::Library;
use std::cell::RefCell;
use std::ffi::c_int;

/// As a `cudaDataType`.
pub const DOUBLE: c_int = 1;

/// Calls a function of the session's library, and turns its status into a `Result`.
macro_rules! call {
    ($session:expr, $name:expr $(, $argument:expr)* $(,)?) => {
        $session.check(
            $name,
            $crate::backend::library::foreign!(
                &$session.library, $name => std::ffi::c_int $(, $argument)*
            ),
        )
    };
}
pub(super) use call;

/// One of cuFFT's, which has those in place of a handle.
pub struct Plan {
    /// The extents, slowest first, and then the number of arrays.
    pub shape: Vec<i64>,
    /// As a `cufftType`.
    pub input: c_int,
    pub handle: c_int,
    pub workspace_bytes: usize,
}

/// A library with its handle, in the context that was current when that was made.
pub struct Session {
    kind: Maths,
    /// As it was asked for.
    pub path: String,
    pub library: Library,
    pub handle: Handle,
    /// The one that was used last comes last.
    pub plans: RefCell<Vec<Plan>>,
}

impl Session {
    pub fn start(kind: Maths, path: &str) -> Result<Self> {
        let mut session = Self {
            kind,
            path: path.into(),
            // SAFETY: `probe` has opened it already, and keeps it open.
            library: unsafe { library::open(path) }.map_err(Error::driver)?,
            handle: 0,
            plans: RefCell::default(),
        };
        let mut handle: Handle = 0;
        // SAFETY: the answer goes to a live handle.
        unsafe {
            match kind {
                Maths::Blas => call!(session, "cublasCreate_v2", &raw mut handle),
                Maths::Solver => call!(session, "cusolverDnCreate", &raw mut handle),
                Maths::Sparse => call!(session, "cusparseCreate", &raw mut handle),
                Maths::Fourier => Ok(()),
            }
        }?;
        session.handle = handle;
        Ok(session)
    }

    /// A failure here is a fault's echo, which the next call reports.
    pub fn end(self, _: &Current) {
        // SAFETY: this was the handle's only owner, and the library waits for its work.
        _ = unsafe {
            match self.kind {
                Maths::Blas => call!(self, "cublasDestroy_v2", self.handle),
                Maths::Solver => call!(self, "cusolverDnDestroy", self.handle),
                Maths::Sparse => call!(self, "cusparseDestroy", self.handle),
                Maths::Fourier => self.forget_plans(0),
            }
        };
    }

    /// Destroys all but the `latest`. No queued work may use them.
    pub unsafe fn forget_plans(&self, latest: usize) -> Result<()> {
        let mut plans = self.plans.borrow_mut();
        let count = plans.len().saturating_sub(latest);
        let mut old = plans.drain(..count);
        old.try_for_each(|plan| unsafe { call!(self, "cufftDestroy", plan.handle) })
    }

    /// The `status` is `None` if the library lacks the function.
    pub fn check(&self, function: &str, status: Option<c_int>) -> Result<()> {
        if status == Some(0) {
            return Ok(());
        }
        // A handle fails to start, with status 1, when the card has no room for it.
        let is_full = matches!(
            (self.kind, status),
            (Maths::Blas, Some(1 | 3))
                | (Maths::Solver | Maths::Sparse, Some(1 | 2))
                | (Maths::Fourier, Some(2))
        );
        let cause = status.map_or(format!("lacks {function}"), |status| {
            format!("failed with status {status} in {function}")
        });
        let remedy = match is_full {
            true => "Free memory on the card",
            false => "Install a version that supports this card",
        };
        let (title, name, path) = (self.kind.title(false), self.kind.name(), &self.path);
        let text = format!(
            "{title}, at {path}, {cause}. {remedy}, or do without it by options(cur.{name} = FALSE)."
        );
        let error = match is_full {
            true => Error::memory(text),
            false => Error::driver(text),
        };
        Err(error.with("library_status", status.unwrap_or(-1).into()))
    }
}
