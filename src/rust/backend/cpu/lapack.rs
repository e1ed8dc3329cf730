//! Factorisations by the LAPACK that R itself uses. As in R, Ctrl-C waits until one is done.
//!
//! LAPACK would raise an R error over Rust's frames for a bad extent, and some of its routines for a
//! matrix that is not finite. The callers rule out both.

use crate::backend::Address;
use crate::backend::library::{self, foreign};
use crate::backend::routine::{Dense, Factorisation};
use crate::error::{Error, Result};
use libloading::Library;
use std::ffi::c_int;

/// Fortran takes each argument by its address, and then the length of each string.
macro_rules! call {
    ($lapack:expr, $name:literal, $($argument:expr),*) => {
        foreign!(&$lapack.0, $name => (), $($argument),*).ok_or_else(|| {
            Error::unsupported(concat!("R's LAPACK lacks ", $name, ". Use to_host() first."))
        })
    };
}

pub struct Lapack(Library);

/// Calls `routine` to ask how many doubles it would work in, and then with so many.
fn with_work(routine: impl Fn(*mut f64, &c_int) -> Result<()>) -> Result<()> {
    let mut wanted = 1.0;
    routine(&raw mut wanted, &-1)?;
    let count = c_int::try_from(wanted as i64)
        .map_err(|_| Error::unsupported("The matrix is too large for LAPACK."))?;
    let mut work = Vec::<f64>::new();
    work.try_reserve_exact(count as usize)
        .map_err(|_| Error::memory("LAPACK has no room to work in. Free some of R's memory."))?;
    routine(work.as_mut_ptr(), &count)
}

impl Lapack {
    /// `path` is that of R's module, which is linked to both its LAPACK and its BLAS.
    pub fn open(path: &str) -> Result<Self> {
        // SAFETY: it is part of R.
        let opened = unsafe { library::open(path) };
        opened.map(Self).map_err(Error::unsupported)
    }

    #[rustfmt::skip]
    pub unsafe fn solve_triangle(&self, a: Dense, is_upper: bool, is_transposed: bool, b: Dense) -> Result<()> {
        let (fill, turn) = (b"LU"[usize::from(is_upper)], b"NT"[usize::from(is_transposed)]);
        unsafe {
            call!(
                self, "dtrsm_", &b'L', &fill, &turn, &b'N', &b.rows, &b.columns, &1f64, a.values, &a.rows,
                b.values, &b.rows, 1usize, 1usize, 1usize, 1usize
            )
        }
    }

    #[rustfmt::skip]
    pub unsafe fn solve_factors(&self, a: Dense, pivots: Address, b: Dense, info: Address) -> Result<()> {
        let n = a.rows;
        unsafe { call!(self, "dgetrs_", &b'N', &n, &b.columns, a.values, &n, pivots, b.values, &n, info, 1usize) }
    }

    #[rustfmt::skip]
    pub unsafe fn factorise(&self, matrix: Dense, how: &Factorisation, info: Address) -> Result<()> {
        let Dense { rows: m, columns: n, values: a } = matrix;
        let mut integers = vec![0 as c_int; 8 * n as usize + 3];
        let (spare, spares) = (integers.as_mut_ptr(), 5 * n + 3);
        unsafe {
            match *how {
                Factorisation::Cholesky => call!(self, "dpotrf_", &b'L', &n, a, &n, info, 1usize),
                Factorisation::Lu { pivots } => call!(self, "dgetrf_", &n, &n, a, &n, pivots, info),
                Factorisation::Qr { scales } => {
                    with_work(|work, count| call!(self, "dgeqrf_", &m, &n, a, &m, scales, work, count, info))
                }
                Factorisation::Eigen { values, with_vectors } => with_work(|work, count| {
                    let job = b"NV"[usize::from(with_vectors)];
                    call!(self, "dsyevd_", &job, &b'L', &n, a, &n, values, work, count, spare, &spares, info, 1usize, 1usize)
                }),
                Factorisation::Svd { values, vectors } => {
                    let (job, [u, v]) = (b"NS"[usize::from(vectors.is_some())], vectors.unwrap_or([a; 2]));
                    with_work(|work, count| {
                        call!(self, "dgesdd_", &job, &m, &n, a, &m, values, u, &m, v, &n, work, count, spare, info, 1usize)
                    })?;
                    if vectors.is_some() {
                        transpose(v as *mut f64, n as usize);
                    }
                    Ok(())
                }
            }
        }
    }
}

unsafe fn transpose(square: *mut f64, n: usize) {
    for j in 0..n {
        (0..j).for_each(|i| unsafe { square.add(i + j * n).swap(square.add(j + i * n)) });
    }
}
