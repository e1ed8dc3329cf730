//! The one way to open and call cuBLAS, cuSOLVER, cuFFT and cuSPARSE, of CUDA 11 to 13. R decides
//! where to look for them, as it does for NVRTC.
//!
//! Each library has a file here with a function `run`. Given no workspace, that only says how many
//! bytes of one the routine needs.

mod cublas;
mod cufft;
mod cusolver;
mod cusparse;
pub mod probe;

use super::context::Current;
use crate::backend::routine::{Maths, Routine, Workspace};
use crate::backend::{Handle, Marker, library};
use crate::error::{Error, Result};
use libloading::Library;
use std::ffi::c_int;

/// As a `cudaDataType`.
const DOUBLE: c_int = 1;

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
use call;

/// A library with its handle, in the context that was current when that was made.
struct Session {
    kind: Maths,
    /// As it was asked for.
    path: String,
    library: Library,
    handle: Handle,
    plans: cufft::Plans,
}

impl Session {
    fn start(kind: Maths, path: &str) -> Result<Self> {
        let mut session = Self {
            kind,
            path: path.into(),
            // SAFETY: `probe` has opened it already, and keeps it open.
            library: unsafe { library::open(path) }.map_err(Error::driver)?,
            handle: 0,
            plans: cufft::Plans::default(),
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
    fn end(self, _: &Current) {
        // SAFETY: this was the handle's only owner, and the library waits for its work.
        _ = unsafe {
            match self.kind {
                Maths::Blas => call!(self, "cublasDestroy_v2", self.handle),
                Maths::Solver => call!(self, "cusolverDnDestroy", self.handle),
                Maths::Sparse => call!(self, "cusparseDestroy", self.handle),
                Maths::Fourier => cufft::forget_plans(&self, 0),
            }
        };
    }

    /// The `status` is `None` if the library lacks the function.
    fn check(&self, function: &str, status: Option<c_int>) -> Result<()> {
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

/// The libraries that a card has used.
#[derive(Default)]
pub struct Sessions([Option<Session>; Maths::ALL.len()]);

impl Sessions {
    /// As `Backend::run_routine`.
    pub unsafe fn run(
        &mut self,
        current: &Current,
        stream: Handle,
        (routine, path): (&Routine, &str),
        workspace: Option<Workspace>,
    ) -> Result<usize> {
        let kind = routine.library();
        let kept = &mut self.0[kind as usize];
        if let Some(other) = kept.take_if(|session| session.path != path) {
            other.end(current);
        }
        let session = match kept {
            Some(session) => session,
            none => none.insert(Session::start(kind, path)?),
        };
        let run = [cublas::run, cusolver::run, cufft::run, cusparse::run][kind as usize];
        let outcome = unsafe { run(session, current, stream, routine, workspace) };
        // A kernel's fault makes any library fail, and is the better account of it.
        outcome.or_else(|error| unsafe { current.is_done(Marker::Stream(stream)) }.and(Err(error)))
    }

    pub fn end(&mut self, current: &Current) {
        let sessions = self.0.iter_mut().filter_map(Option::take);
        sessions.for_each(|session| session.end(current));
    }
}
