//! Factorising, solving and transforming with a device's libraries. These work on copies, and check
//! only the extents. R's rows know when the result is R's. `path` is that of the library.

use super::evaluate::{forbid_in_capture, own_copy, store};
use super::node::Vector;
use crate::backend::routine::{Dense, Factorisation, Routine, Transform};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::step::{MOST_ELEMENTS, counters, read_counters};
use crate::ops::{factors, spectrum};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::routine;
use std::rc::Rc;

/// A buffer of doubles as a matrix of so many rows.
pub(super) fn dense(buffer: &Buffer, rows: usize) -> Result<Dense> {
    assert!(buffer.ty == Type::Double && buffer.len > 0 && buffer.len.is_multiple_of(rows));
    if buffer.len > MOST_ELEMENTS {
        return Err(Error::unsupported(
            "The device's libraries take matrices of at most 2^31 - 1 elements. Call to_host() first.",
        ));
    }
    Ok(Dense {
        rows: rows as _,
        columns: (buffer.len / rows) as _,
        values: buffer.address()?,
    })
}

/// What to make of a matrix, and what comes of it after the overwritten matrix.
pub enum Wanted {
    /// The pivots.
    Lu,
    /// The reflections' scales.
    Qr,
    /// The values, in increasing order.
    Eigen { with_vectors: bool },
    /// The values, and perhaps U and V.
    Svd { with_vectors: bool },
}

/// The last of the results is LAPACK's `info`. Nothing here waits for it.
pub fn factorise(
    matrix: &Rc<Vector>,
    rows: usize,
    wanted: &Wanted,
    path: &str,
) -> Result<Vec<Rc<Buffer>>> {
    let (device, columns) = (&matrix.device, matrix.len / rows);
    assert!(rows == columns || rows > columns && matches!(wanted, Wanted::Qr | Wanted::Svd { .. }));
    let mut made = vec![own_copy(matrix)?];
    let matrix = dense(&made[0], rows)?;
    let mut output = |ty, len| {
        made.push(Buffer::pooled(device, ty, len)?);
        made[made.len() - 1].address()
    };
    let how = match *wanted {
        Wanted::Lu => Factorisation::Lu {
            pivots: output(Type::Int, rows)?,
        },
        Wanted::Qr => Factorisation::Qr {
            scales: output(Type::Double, columns)?,
        },
        Wanted::Eigen { with_vectors } => Factorisation::Eigen {
            values: output(Type::Double, columns)?,
            with_vectors,
        },
        Wanted::Svd { with_vectors } => Factorisation::Svd {
            values: output(Type::Double, columns)?,
            vectors: match with_vectors {
                true => Some([
                    output(Type::Double, rows * columns)?,
                    output(Type::Double, columns * columns)?,
                ]),
                false => None,
            },
        },
    };
    let verdict = counters(device, 1)?;
    let info = verdict.address()?;
    // SAFETY: each output is as large as LAPACK asks.
    unsafe { routine::enqueue(device, &Routine::Factorise { matrix, how, info }, path) }?;
    made.push(verdict);
    Ok(made)
}

/// R's Cholesky factor, or `None` if R might refuse the matrix. R reads only the upper triangle, over
/// which cuSOLVER would take twice as long as over the lower one.
pub fn cholesky(matrix: &Rc<Vector>, path: &str) -> Result<Option<Rc<Buffer>>> {
    forbid_in_capture(&matrix.device)?;
    let original = store(matrix)?;
    let (lower, doubts) = (
        factors::lower_from_upper(&original)?,
        counters(&matrix.device, 1)?,
    );
    let routine = Routine::Factorise {
        matrix: dense(&lower, lower.len.isqrt())?,
        how: Factorisation::Cholesky,
        info: doubts.address()?,
    };
    // SAFETY: it is square.
    unsafe { routine::enqueue(&matrix.device, &routine, path) }?;
    let upper = factors::upper_from_factor(&lower, &original, &doubts)?;
    Ok((read_counters(&doubts, 1)? == [0]).then_some(upper))
}

/// The solution for these `sides`, from what `factorise()` made for `Wanted::Lu`.
pub fn solve_factors(
    factors: &Rc<Vector>,
    pivots: &Rc<Vector>,
    sides: &Rc<Vector>,
    path: &str,
) -> Result<Rc<Buffer>> {
    let rows = pivots.len;
    assert!(pivots.ty == Type::Int && factors.len == rows * rows);
    let (factors, pivots) = (store(factors)?, store(pivots)?);
    let (solution, swaps) = match factors.device.is_cpu() {
        true => (own_copy(sides)?, pivots.address()?),
        false => (factors::swap_rows(&store(sides)?, &pivots)?, 0),
    };
    let verdict = Buffer::pooled(&factors.device, Type::Int, 1)?;
    let routine = Routine::SolveFactors {
        factors: dense(&factors, rows)?,
        pivots: swaps,
        sides: dense(&solution, rows)?,
        info: verdict.address()?,
    };
    // SAFETY: all have the same rows, and the pivots are among those.
    unsafe { routine::enqueue(&factors.device, &routine, path) }.map(|()| solution)
}

/// `flags` say whether it is the upper triangle, and whether that is to be transposed.
pub fn solve_triangle(
    triangle: &Rc<Vector>,
    sides: &Rc<Vector>,
    [is_upper, is_transposed]: [bool; 2],
    path: &str,
) -> Result<Rc<Buffer>> {
    let rows = triangle.len.isqrt();
    assert!(rows * rows == triangle.len);
    let (square, solution) = (store(triangle)?, own_copy(sides)?);
    let routine = Routine::SolveTriangle {
        triangle: dense(&square, rows)?,
        is_upper,
        is_transposed,
        sides: dense(&solution, rows)?,
    };
    // SAFETY: the two have the same rows.
    unsafe { routine::enqueue(&square.device, &routine, path) }.map(|()| solution)
}

/// The Fourier transform of each array of these `extents`, with the real and the imaginary part of each
/// element. The `values` are like that too, unless they are real. They are on a card.
pub fn transform(
    values: &Rc<Vector>,
    is_real: bool,
    extents: &[usize],
    is_inverse: bool,
    path: &str,
) -> Result<Rc<Buffer>> {
    let (device, len) = (&values.device, values.len);
    let size = extents.iter().product::<usize>() * if is_real { 1 } else { 2 };
    assert!(values.ty == Type::Double && len > 0 && len.is_multiple_of(size));
    assert!((1..=3).contains(&extents.len()) && !device.is_cpu());
    forbid_in_capture(device)?;
    let new = |len| Buffer::pooled(device, Type::Double, len);
    let (from, to) = match values.buffer() {
        _ if is_real => (store(values)?, new(spectrum::half_len(len, extents[0]))?),
        Some(stored) => (stored, new(len)?),
        None => own_copy(values).map(|copy| (copy.clone(), copy))?,
    };
    let routine = Routine::Transform {
        extents,
        count: len / size,
        kind: match (is_real, is_inverse) {
            (true, _) => Transform::Real,
            (_, true) => Transform::Inverse,
            _ => Transform::Forward,
        },
        from: from.address()?,
        to: to.address()?,
    };
    // SAFETY: both buffers hold so many arrays.
    unsafe { routine::enqueue(device, &routine, path) }?;
    match is_real {
        true => spectrum::complete(&to, len, extents, is_inverse),
        false => Ok(to),
    }
}

/// Factorises the first rows of a matrix with orthonormal columns, less a diagonal of signs, into L
/// and U with no pivoting. L then starts the Householder vectors that give that matrix, and U has the
/// rest (Ballard and others, "Reconstructing Householder vectors from tall-skinny QR", 2015). Each
/// sign is against its pivot's, as a reflection's is. This gives the pivots.
pub fn reconstruct_reflections(square: &mut [f64]) -> Vec<f64> {
    let n = square.len().isqrt();
    let eliminate = |step: usize| {
        let (done, rest) = square.split_at_mut((step + 1) * n);
        let (head, below) = done[step * n..].split_at_mut(step + 1);
        let pivot = head[step];
        head[step] += pivot.signum();
        below.iter_mut().for_each(|x| *x /= head[step]);
        for column in rest.chunks_mut(n) {
            let weight = column[step];
            let pairs = column[step + 1..].iter_mut().zip(&*below);
            pairs.for_each(|(x, multiplier)| *x -= weight * multiplier);
        }
        pivot
    };
    (0..n).map(eliminate).collect()
}
