//! Matrix products by the BLAS that R itself uses.
//!
//! Some BLAS libraries are not safe in threads, and the fast ones have threads of their own, so
//! only R's thread calls it. It is given a piece at a time, between which Ctrl-C is heard.

use crate::backend::blas::{Lines, Product, blas_integer};
use crate::backend::process;
use crate::error::{Error, Result};
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;

/// The side of a large product's pieces. One takes a plain BLAS under a second.
const PIECE_SIDE: usize = 1024;
/// A thin product's pieces are longer, up to about this many elements, which stay in the cache.
const THIN_PIECE: usize = 1 << 15;
/// The depth of a small result's pieces. A plain BLAS makes each addition of an inner product wait
/// for the last, but the processor overlaps inner products that are this short.
const SHORT_DEPTH: usize = 48;
/// The most rows and columns of a small result.
const SMALL_SIDE: usize = 128;

/// Fortran takes each argument by its address, and then the length of each string.
#[rustfmt::skip]
type Dgemm = unsafe extern "C" fn(
    &u8, &u8, &c_int, &c_int, &c_int, &f64, *const f64, &c_int, *const f64, &c_int, &f64, *mut f64,
    &c_int, usize, usize,
);
#[rustfmt::skip]
type Dsyrk = unsafe extern "C" fn(
    &u8, &u8, &c_int, &c_int, &f64, *const f64, &c_int, &f64, *mut f64, &c_int, usize, usize,
);

/// R has loaded its BLAS already, so cur needs none to link with.
fn routine(name: &CStr) -> Result<*mut c_void> {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    let missing = || Error::unsupported(format!("R's BLAS lacks {name:?}. Use to_host() first."));
    (!address.is_null()).then_some(address).ok_or_else(missing)
}

/// Some lines of a factor, over a part of the depth.
#[derive(Clone, Copy, PartialEq)]
struct Piece {
    first: *const f64,
    lines: Lines,
    depth: usize,
}

impl Piece {
    fn of((address, whole): (u64, Lines), lines: &Range<usize>, depth: &Range<usize>) -> Self {
        let offset = lines.start * whole.line_step + depth.start * whole.depth_step;
        Self {
            first: (address as *const f64).wrapping_add(offset),
            lines: Lines {
                count: lines.len(),
                ..whole
            },
            depth: depth.len(),
        }
    }

    unsafe fn get(self, line: usize, place: usize) -> f64 {
        unsafe {
            *self
                .first
                .add(line * self.lines.line_step + place * self.lines.depth_step)
        }
    }

    unsafe fn has(self, test: impl Fn(f64) -> bool) -> bool {
        let (is_column, leading) = self.lines.for_blas(self.depth);
        let (height, width) = if is_column {
            (self.depth, self.lines.count)
        } else {
            (self.lines.count, self.depth)
        };
        (0..width).any(|column| {
            let start = unsafe { self.first.add(column * leading as usize) };
            let values = unsafe { std::slice::from_raw_parts(start, height) };
            // Without a branch, the loop takes several values at a time.
            values.iter().fold(false, |any, &x| any | test(x))
        })
    }
}

fn pieces(len: usize, piece: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(piece)
        .map(move |start| start..len.min(start + piece))
}

pub unsafe fn multiply(product: &Product) -> Result<()> {
    let [a, b] = product.factors;
    let (rows, columns, depth) = (a.1.count, b.1.count, product.depth);
    let piece = |one: usize, other: usize| (THIN_PIECE / one.max(other)).max(PIECE_SIDE);
    let out = product.out as *mut f64;
    // SAFETY: these are the signatures of the two routines.
    let blas = unsafe {
        Blas {
            dgemm: std::mem::transmute::<*mut c_void, Dgemm>(routine(c"dgemm_")?),
            dsyrk: std::mem::transmute::<*mut c_void, Dsyrk>(routine(c"dsyrk_")?),
            out_rows: rows,
        }
    };
    if rows.max(columns) <= SMALL_SIDE && rows * columns > 1 {
        let mut room = vec![0.0; rows * columns * (depth.ilog2() as usize + 2)];
        unsafe {
            blas.sum_in_halves([a, b], 0..depth, &mut room)?;
            out.copy_from_nonoverlapping(room.as_ptr(), rows * columns);
        }
    } else {
        for j in pieces(columns, piece(rows, depth)) {
            // Of a symmetric product, only the upper triangle is computed.
            let needed_rows = if a == b { j.end } else { rows };
            for i in pieces(needed_rows, piece(columns, depth)) {
                let corner = unsafe { out.add(i.start + j.start * rows) };
                for k in pieces(depth, piece(rows, columns)) {
                    process::check_interrupt()?;
                    let factors = [Piece::of(a, &i, &k), Piece::of(b, &j, &k)];
                    unsafe { blas.add(factors, corner, k.start == 0, a == b && i == j) };
                }
            }
        }
    }
    for j in (0..columns).filter(|_| a == b) {
        (j + 1..rows).for_each(|i| unsafe { *out.add(i + j * rows) = *out.add(j + i * rows) });
    }
    Ok(())
}

struct Blas {
    dgemm: Dgemm,
    dsyrk: Dsyrk,
    out_rows: usize,
}

impl Blas {
    /// Leaves a small result at the start of `room`, which has space for one more at each halving of
    /// the depth. Rounding errors then hardly grow with the depth, which Cholesky QR counts on.
    unsafe fn sum_in_halves(
        &self,
        [a, b]: [(u64, Lines); 2],
        depth: Range<usize>,
        room: &mut [f64],
    ) -> Result<()> {
        let [rows, columns] = [a, b].map(|(_, lines)| 0..lines.count);
        if depth.len() <= SHORT_DEPTH {
            let factors = [Piece::of(a, &rows, &depth), Piece::of(b, &columns, &depth)];
            unsafe { self.add(factors, room.as_mut_ptr(), true, a == b) };
            return process::check_interrupt();
        }
        let middle = depth.start + depth.len() / 2;
        unsafe { self.sum_in_halves([a, b], depth.start..middle, room) }?;
        let (sums, rest) = room.split_at_mut(rows.len() * columns.len());
        unsafe { self.sum_in_halves([a, b], middle..depth.end, rest) }?;
        sums.iter_mut().zip(rest).for_each(|(sum, x)| *sum += *x);
        Ok(())
    }

    /// Adds the product of two pieces to the block at `corner`, which `is_new` if it holds nothing
    /// yet. If it `is_diagonal` in a symmetric product, its lower triangle may be left out.
    unsafe fn add(&self, [a, b]: [Piece; 2], corner: *mut f64, is_new: bool, is_diagonal: bool) {
        unsafe {
            // A BLAS may skip a term with a zero, and so lose an NA. R avoids that likewise, but
            // the smaller piece is often enough to rule it out.
            let mut by_size = [a, b];
            by_size.sort_by_key(|piece| piece.lines.count);
            let ([small, large], is_special) = (by_size, |x: f64| !x.is_finite());
            if small.has(|x| x == 0.0 || is_special(x))
                && (small.has(is_special) || large.has(is_special))
            {
                return self.add_plainly([a, b], corner, is_new);
            }
            let [m, n, k, ldc] =
                [a.lines.count, b.lines.count, a.depth, self.out_rows].map(blas_integer);
            let [(a_is_column, lda), (b_is_column, ldb)] =
                [a, b].map(|piece| piece.lines.for_blas(piece.depth));
            let [turn_a, turn_b] =
                [a_is_column, !b_is_column].map(|turn| if turn { b'T' } else { b'N' });
            let (a, b, kept) = (a.first, b.first, f64::from(!is_new));
            if is_diagonal {
                (self.dsyrk)(
                    &b'U', &turn_a, &n, &k, &1.0, a, &lda, &kept, corner, &ldc, 1, 1,
                );
            } else {
                (self.dgemm)(
                    &turn_a, &turn_b, &m, &n, &k, &1.0, a, &lda, b, &ldb, &kept, corner, &ldc, 1, 1,
                );
            }
        }
    }

    unsafe fn add_plainly(&self, [a, b]: [Piece; 2], corner: *mut f64, is_new: bool) {
        unsafe {
            for j in 0..b.lines.count {
                let column = corner.add(j * self.out_rows);
                if is_new {
                    column.write_bytes(0, a.lines.count);
                }
                for place in 0..a.depth {
                    let weight = b.get(j, place);
                    (0..a.lines.count).for_each(|i| *column.add(i) += a.get(i, place) * weight);
                }
            }
        }
    }
}
