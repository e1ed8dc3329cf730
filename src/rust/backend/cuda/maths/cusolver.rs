//! Factorisations. A call may return only once its work is done, and Ctrl-C waits until then.

use super::session::{DOUBLE, Session, call};
use crate::backend::cuda::context::Current;
use crate::backend::routine::{Dense, Factorisation, Routine, Workspace};
use crate::backend::{Address, Handle, Marker};
use crate::error::Result;
use std::ffi::c_int;

const LOWER: c_int = 0;
const THIN: c_int = 1;
const AS_IT_IS: c_int = 0;
const DETERMINISTIC: c_int = 1;
const DEFAULT_PARAMETERS: Handle = 0;

#[rustfmt::skip]
pub unsafe fn run(
    session: &Session,
    current: &Current,
    stream: Handle,
    routine: &Routine,
    workspace: Option<Workspace>,
) -> Result<usize> {
    unsafe {
        call!(session, "cusolverDnSetStream", session.handle, stream)?;
        // The versions that lack this have no other mode.
        _ = call!(session, "cusolverDnSetDeterministicMode", session.handle, DETERMINISTIC);
    }
    let (matrix, how, info) = match *routine {
        Routine::Factorise { matrix, ref how, info } => (matrix, how, info),
        Routine::SolveFactors { factors, pivots, sides, info } => {
            let solved = workspace.map(|_| unsafe { solve(session, factors, pivots, sides, info) });
            return solved.transpose().map(|_| 0);
        }
        _ => unreachable!("it is another library's"),
    };
    let (m, n, a) = (i64::from(matrix.rows), i64::from(matrix.columns), matrix.values);
    let (mut on_device, mut on_host) = (0usize, 0usize);
    // A routine and the function that sizes its workspaces start with the same arguments.
    macro_rules! sized {
        ($name:literal, $($argument:expr),* $(; $last:expr)?) => {{
            call!(
                session, concat!($name, "_bufferSize"), session.handle, DEFAULT_PARAMETERS,
                $($argument,)* DOUBLE, &raw mut on_device, &raw mut on_host,
            )?;
            if let Some(Workspace { address, bytes }) = workspace {
                let mut host = vec![0u64; on_host.div_ceil(8)];
                let outcome = call!(
                    session, $name, session.handle, DEFAULT_PARAMETERS, $($argument,)* DOUBLE,
                    address, bytes, host.as_mut_ptr(), on_host, info, $($last)?
                );
                if on_host > 0 {
                    current.block_on(Marker::Stream(stream))?;
                }
                outcome?;
            }
        }};
    }
    unsafe {
        match *how {
            Factorisation::Cholesky => sized!("cusolverDnXpotrf", LOWER, n, DOUBLE, a, n),
            Factorisation::Lu { pivots } => return factorise_lu(session, matrix, pivots, info, workspace),
            Factorisation::Qr { scales } => {
                sized!("cusolverDnXgeqrf", m, n, DOUBLE, a, m, DOUBLE, scales);
            }
            Factorisation::Eigen { values, with_vectors } => {
                let job = c_int::from(with_vectors);
                sized!("cusolverDnXsyevd", job, LOWER, n, DOUBLE, a, n, DOUBLE, values);
            }
            // The polar method is several times faster than the QR method. It may perturb a matrix that
            // is nearly singular, so R checks what it gives.
            Factorisation::Svd { values, vectors } => {
                let (job, [u, v]) = (c_int::from(vectors.is_some()), vectors.unwrap_or_default());
                let mut perturbation = 0f64;
                sized!(
                    "cusolverDnXgesvdp", job, THIN, m, n, DOUBLE, a, m, DOUBLE, values, DOUBLE, u, m,
                    DOUBLE, v, n; &raw mut perturbation
                );
            }
        }
    }
    Ok(on_device)
}

/// This older routine has LAPACK's 32-bit pivots.
#[rustfmt::skip]
unsafe fn factorise_lu(
    session: &Session,
    Dense { rows: n, values: a, .. }: Dense,
    pivots: Address,
    info: Address,
    workspace: Option<Workspace>,
) -> Result<usize> {
    let (handle, mut doubles) = (session.handle, 0 as c_int);
    unsafe {
        match workspace {
            Some(it) => call!(session, "cusolverDnDgetrf", handle, n, n, a, n, it.address, pivots, info),
            None => call!(session, "cusolverDnDgetrf_bufferSize", handle, n, n, a, n, &raw mut doubles),
        }?;
    }
    Ok(doubles as usize * size_of::<f64>())
}

#[rustfmt::skip]
unsafe fn solve(session: &Session, a: Dense, pivots: Address, b: Dense, info: Address) -> Result<()> {
    // One column has a method of its own, which is five times as fast as that for a few.
    let (n, (calls, each)) = (a.rows, if b.columns <= 5 { (b.columns as u64, 1) } else { (1, b.columns) });
    let mut starts = (0..calls).map(|call| b.values + call * n as u64 * size_of::<f64>() as u64);
    starts.try_for_each(|b| unsafe {
        call!(session, "cusolverDnDgetrs", session.handle, AS_IT_IS, n, each, a.values, n, pivots, b, n, info)
    })
}
