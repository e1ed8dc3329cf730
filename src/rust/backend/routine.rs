//! What is asked of a device's libraries: NVIDIA's on a card, and R's BLAS and LAPACK on the CPU.
//!
//! Matrices hold doubles, and are laid out as in R. No extent is 0, and each fits a `c_int`.

use super::blas::Product;
use super::handles::Address;
use std::ffi::c_int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maths {
    Blas,
    Solver,
    Fourier,
    Sparse,
}

impl Maths {
    pub const ALL: [Self; 4] = [Self::Blas, Self::Solver, Self::Fourier, Self::Sparse];

    /// NVIDIA's library for it, as in the name of its file and of its setting.
    pub fn name(self) -> &'static str {
        ["cublas", "cusolver", "cufft", "cusparse"][self as usize]
    }

    pub fn title(self, on_cpu: bool) -> &'static str {
        match on_cpu {
            true => ["BLAS", "LAPACK", "fft", "sparse product"][self as usize],
            false => ["cuBLAS", "cuSOLVER", "cuFFT", "cuSPARSE"][self as usize],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Dense {
    pub rows: c_int,
    pub columns: c_int,
    pub values: Address,
}

/// A sparse matrix, a row at a time. Its integers count from 0.
#[derive(Clone, Copy)]
pub struct Sparse {
    pub rows: c_int,
    pub columns: c_int,
    pub entries: c_int,
    /// Where each row starts among the entries, and then where the last one ends.
    pub starts: Address,
    /// The column of each entry.
    pub places: Address,
    pub values: Address,
}

/// Each of these overwrites its matrix as LAPACK's routine does, and leaves its `info` in an integer.
pub enum Factorisation {
    /// dpotrf, of the lower triangle.
    Cholesky,
    /// dgetrf.
    Lu { pivots: Address },
    /// dgeqrf.
    Qr { scales: Address },
    /// dsyevd, of the lower triangle.
    Eigen { values: Address, with_vectors: bool },
    /// Of a matrix that is not wide. The `vectors` are the thin U, and V.
    Svd {
        values: Address,
        vectors: Option<[Address; 2]>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transform {
    Forward,
    Inverse,
    /// Forward, from real numbers. It gives just over half of the first axis.
    Real,
}

pub enum Routine<'a> {
    Multiply(Product),
    /// dtrsm, which overwrites the `sides`.
    SolveTriangle {
        triangle: Dense,
        is_upper: bool,
        is_transposed: bool,
        sides: Dense,
    },
    Factorise {
        matrix: Dense,
        how: Factorisation,
        info: Address,
    },
    /// dgetrs, which overwrites the `sides`. On a card the `pivots` are null if no row is to be swapped.
    SolveFactors {
        factors: Dense,
        pivots: Address,
        sides: Dense,
        info: Address,
    },
    /// As R's `fft()`, of `count` arrays of one to three `extents`. Only for a card.
    Transform {
        extents: &'a [usize],
        count: usize,
        kind: Transform,
        from: Address,
        to: Address,
    },
    TransposeSparse {
        from: Sparse,
        to: Sparse,
    },
    MultiplySparse {
        sparse: Sparse,
        dense: Dense,
        out: Dense,
    },
}

impl Routine<'_> {
    pub fn library(&self) -> Maths {
        match self {
            Self::Multiply(_) | Self::SolveTriangle { .. } => Maths::Blas,
            Self::Factorise { .. } | Self::SolveFactors { .. } => Maths::Solver,
            Self::Transform { .. } => Maths::Fourier,
            Self::TransposeSparse { .. } | Self::MultiplySparse { .. } => Maths::Sparse,
        }
    }
}

/// Device memory that a routine may work in.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub address: Address,
    pub bytes: usize,
}
