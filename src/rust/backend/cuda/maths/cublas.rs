//! Products, and solving with a triangle. By default cuBLAS uses no atomics and no lower precision.
//! With a workspace of the same size, it then gives the same bits on every run.

use super::session::{Session, call};
use crate::backend::Handle;
use crate::backend::blas::{Product, blas_integer};
use crate::backend::cuda::context::Current;
use crate::backend::routine::{Routine, Workspace};
use crate::element::Type;
use crate::error::Result;
use std::ffi::c_int;

/// What NVIDIA advises for its largest cards.
const WORKSPACE_BYTES: usize = 32 << 20;
const ON_THE_LEFT: c_int = 0;
const WITH_ITS_DIAGONAL: c_int = 0;

#[rustfmt::skip]
pub unsafe fn run(
    session: &Session,
    _: &Current,
    stream: Handle,
    routine: &Routine,
    workspace: Option<Workspace>,
) -> Result<usize> {
    let Some(Workspace { address, bytes }) = workspace else {
        return Ok(WORKSPACE_BYTES);
    };
    unsafe {
        // Setting the stream forgets the workspace, so it comes first.
        call!(session, "cublasSetStream_v2", session.handle, stream)?;
        call!(session, "cublasSetWorkspace_v2", session.handle, address, bytes)?;
        match *routine {
            Routine::Multiply(ref product) if product.ty == Type::Float => {
                multiply::<f32>(session, "cublasSgemm_v2", product)
            }
            Routine::Multiply(ref product) => multiply::<f64>(session, "cublasDgemm_v2", product),
            Routine::SolveTriangle { triangle, is_upper, is_transposed, sides } => {
                let [fill, turn] = [is_upper, is_transposed].map(c_int::from);
                let n = triangle.rows;
                if sides.columns == 1 {
                    call!(
                        session, "cublasDtrsv_v2", session.handle, fill, turn, WITH_ITS_DIAGONAL, n,
                        triangle.values, n, sides.values, 1 as c_int,
                    )
                } else {
                    call!(
                        session, "cublasDtrsm_v2", session.handle, ON_THE_LEFT, fill, turn,
                        WITH_ITS_DIAGONAL, n, sides.columns, &1f64, triangle.values, n, sides.values, n,
                    )
                }
            }
            _ => unreachable!("it is another library's"),
        }?;
    }
    Ok(bytes)
}

#[rustfmt::skip]
unsafe fn multiply<T: From<f32>>(session: &Session, name: &str, product: &Product) -> Result<()> {
    let [(a, a_lines), (b, b_lines)] = product.factors;
    let [m, n, k] = [a_lines.count, b_lines.count, product.depth].map(blas_integer);
    let [(a_is_column, lda), (b_is_column, ldb)] =
        [a_lines, b_lines].map(|lines| lines.for_blas(product.depth));
    let [turn_a, turn_b] = [a_is_column, !b_is_column].map(c_int::from);
    let [one, zero] = [1.0, 0.0].map(T::from);
    unsafe {
        call!(
            session, name, session.handle, turn_a, turn_b, m, n, k, &one, a, lda, b, ldb, &zero,
            product.out, m,
        )
    }
}
