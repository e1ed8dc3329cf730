//! Sparse matrices. A product with a transposed one would add in any order, so it is never asked for:
//! the matrix is transposed first.

use super::session::{DOUBLE, Session, call};
use crate::backend::Handle;
use crate::backend::cuda::context::Current;
use crate::backend::routine::{Dense, Routine, Sparse, Workspace};
use crate::error::Result;
use std::ffi::c_int;

const INDEX_32: c_int = 2;
const FROM_ZERO: c_int = 0;
const AS_IT_IS: c_int = 0;
const BY_COLUMNS: c_int = 1;
const WITH_VALUES: c_int = 1;
const TRANSPOSING_METHOD: c_int = 1;
/// CUSPARSE_SPMV_CSR_ALG2 and CUSPARSE_SPMM_CSR_ALG3, which give the same bits on every run.
const VECTOR_METHOD: c_int = 3;
const MATRIX_METHOD: c_int = 12;

/// It is only on the host, so queued work does not need it.
struct Descriptor<'a> {
    session: &'a Session,
    handle: Handle,
    destroyer: &'static str,
}

impl Drop for Descriptor<'_> {
    fn drop(&mut self) {
        // SAFETY: this was its only owner.
        _ = unsafe { call!(self.session, self.destroyer, self.handle) };
    }
}

#[rustfmt::skip]
unsafe fn describe_sparse(session: &Session, it: Sparse) -> Result<Descriptor<'_>> {
    let ([rows, columns, entries], mut handle) = ([it.rows, it.columns, it.entries].map(i64::from), 0);
    unsafe {
        call!(
            session, "cusparseCreateCsr", &raw mut handle, rows, columns, entries, it.starts, it.places,
            it.values, INDEX_32, INDEX_32, FROM_ZERO, DOUBLE,
        )?;
    }
    Ok(Descriptor { session, handle, destroyer: "cusparseDestroySpMat" })
}

#[rustfmt::skip]
unsafe fn describe_dense(session: &Session, it: Dense) -> Result<Descriptor<'_>> {
    let ([rows, columns], mut handle) = ([it.rows, it.columns].map(i64::from), 0);
    unsafe {
        if columns == 1 {
            call!(session, "cusparseCreateDnVec", &raw mut handle, rows, it.values, DOUBLE)?;
            return Ok(Descriptor { session, handle, destroyer: "cusparseDestroyDnVec" });
        }
        call!(
            session, "cusparseCreateDnMat", &raw mut handle, rows, columns, rows, it.values, DOUBLE,
            BY_COLUMNS,
        )?;
    }
    Ok(Descriptor { session, handle, destroyer: "cusparseDestroyDnMat" })
}

#[rustfmt::skip]
pub unsafe fn run(
    session: &Session,
    _: &Current,
    stream: Handle,
    routine: &Routine,
    workspace: Option<Workspace>,
) -> Result<usize> {
    let mut bytes = 0usize;
    // A routine and the function that sizes its workspace differ only in their last argument.
    macro_rules! sized {
        ($name:literal, $($argument:expr),*) => {
            match workspace {
                Some(it) => call!(session, $name, session.handle, $($argument,)* it.address),
                None => call!(
                    session, concat!($name, "_bufferSize"), session.handle, $($argument,)* &raw mut bytes,
                ),
            }
        };
    }
    unsafe {
        call!(session, "cusparseSetStream", session.handle, stream)?;
        match *routine {
            Routine::TransposeSparse { from, to } => sized!(
                "cusparseCsr2cscEx2", from.rows, from.columns, from.entries, from.values, from.starts,
                from.places, to.values, to.starts, to.places, DOUBLE, WITH_VALUES, FROM_ZERO,
                TRANSPOSING_METHOD
            ),
            Routine::MultiplySparse { sparse, dense, out } => {
                let described = [
                    describe_sparse(session, sparse)?,
                    describe_dense(session, dense)?,
                    describe_dense(session, out)?,
                ];
                let [a, b, c] = described.each_ref().map(|its| its.handle);
                if dense.columns == 1 {
                    sized!("cusparseSpMV", AS_IT_IS, &1f64, a, b, &0f64, c, DOUBLE, VECTOR_METHOD)
                } else {
                    sized!("cusparseSpMM", AS_IT_IS, AS_IT_IS, &1f64, a, b, &0f64, c, DOUBLE, MATRIX_METHOD)
                }
            }
            _ => unreachable!("it is another library's"),
        }?;
    }
    Ok(bytes)
}
