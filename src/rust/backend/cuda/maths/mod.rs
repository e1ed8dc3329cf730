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
mod session;

use super::context::Current;
use crate::backend::routine::{Maths, Routine, Workspace};
use crate::backend::{Handle, Marker};
use crate::error::Result;
use session::Session;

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
