//! Routines that give device vectors to the device's libraries. Each `library` is a path.

use super::arguments::{UsualCall, is_resident};
use super::device_vector::{Operands, required, to_r, with_attributes};
use super::holder::FEW_ELEMENTS;
use super::libraries::{with_chosen, with_proven};
use super::r_vector::NewVector;
use super::respond::{Fresh, respond};
use super::settings;
use super::value::Value;
use super::vector_attributes::{extents, is_bare, set_extents};
use crate::backend::host::Source;
use crate::backend::routine::Maths;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::vector::algebra::{self, Wanted};
use crate::ops::vector::node::Vector;
use crate::ops::vector::{build, eager, evaluate, pairs};
use crate::runtime::core::buffer::Buffer;
use extendr_api::{List, Robj, extendr, extendr_module, list};
use std::rc::Rc;

/// Any numbers, as doubles on one device.
fn doubles<const N: usize>(values: [Value; N]) -> Result<[Rc<Vector>; N]> {
    settings::refresh()?;
    let read = Operands::read(values.into_iter())?;
    let mut vectors = read.vectors;
    for (vector, value) in vectors.iter_mut().zip(values) {
        *vector = match value.device_vector() {
            // Beside floats, R's doubles have been rounded.
            None if read.real == Type::Float => {
                eager::from_host(&vector.device, &value.source("x")?, Type::Double)?
            }
            _ => build::cast(vector, Type::Double)?,
        };
    }
    Ok(std::array::from_fn(|place| vectors[place].clone()))
}

fn result(buffer: Rc<Buffer>) -> Robj {
    to_r(Vector::stored(buffer))
}

/// The elements of a device vector as doubles, in a matrix of so many rows.
#[extendr]
fn vector_as_matrix(x: Value, rows: Value) -> Robj {
    respond(|| {
        let (values, rows) = (
            build::cast(&required(x)?, Type::Double)?,
            rows.count("rows")?,
        );
        let extents = [rows, values.len / rows];
        assert!(extents[0] * extents[1] == values.len);
        if extents.iter().any(|&extent| extent > i32::MAX as usize) {
            return Err(Error::unsupported(
                "A matrix has at most 2^31 - 1 rows. Work on parts.",
            ));
        }
        Ok(with_attributes(values, |it| set_extents(it, &extents)))
    })
}

/// A list of what `algebra::factorise()` gives. `with_vectors` is for "eigen" and "svd".
#[extendr]
fn vector_factorise(
    x: Value,
    rows: Value,
    how: Value,
    with_vectors: Value,
    library: Value,
) -> Robj {
    respond(|| {
        let ([matrix], with_vectors) = (doubles([x])?, with_vectors.flag("vectors")?);
        let wanted = match how.text("how")? {
            "lu" => Wanted::Lu,
            "qr" => Wanted::Qr,
            "eigen" => Wanted::Eigen { with_vectors },
            _ => Wanted::Svd { with_vectors },
        };
        let (rows, library) = (rows.count("rows")?, library.text("library")?);
        let made = algebra::factorise(&matrix, rows, &wanted, library)?;
        Ok(List::from_values(Vec::from_iter(
            made.into_iter().map(result),
        )))
    })
}

/// As `algebra::cholesky()`, with NULL for none.
#[extendr]
fn vector_cholesky(x: Value, library: Value) -> Robj {
    respond(|| {
        let ([matrix], path) = (doubles([x])?, library.text("library")?);
        let factorise = || algebra::cholesky(&matrix, path);
        Ok(with_chosen(&matrix.device, Maths::Solver, path, factorise)?
            .map_or_else(Robj::default, result))
    })
}

/// The usual call of `chol()` is of a matrix with no labels, which is positive definite.
pub fn cholesky_call(call: &UsualCall) -> Option<Result<Fresh>> {
    let x = call.matched_to(["x"])?[0].filter(|&x| is_resident(x) && is_bare(x))?;
    let shape = extents(x);
    (matches!(shape[..], [rows, columns] if rows == columns) && x.len() > FEW_ELEMENTS)
        .then_some(())?;
    let make = || {
        let [matrix] = doubles([x])?;
        let factorise = |path: &str| algebra::cholesky(&matrix, path);
        let upper = with_proven(&matrix.device, Maths::Solver, factorise)
            .transpose()?
            .flatten();
        Ok(upper.map(|it| with_attributes(Vector::stored(it), |it| set_extents(it, &shape))))
    };
    make().transpose()
}

/// As `algebra::solve_factors()`.
#[extendr]
fn vector_solve_factors(factors: Value, pivots: Value, sides: Value, library: Value) -> Robj {
    respond(|| {
        let ([factors, sides], pivots) = (doubles([factors, sides])?, required(pivots)?);
        algebra::solve_factors(&factors, &pivots, &sides, library.text("library")?).map(result)
    })
}

#[extendr]
fn vector_solve_triangle(
    triangle: Value,
    sides: Value,
    is_upper: Value,
    is_transposed: Value,
    library: Value,
) -> Robj {
    respond(|| {
        let [triangle, sides] = doubles([triangle, sides])?;
        let flags = [is_upper.flag("upper")?, is_transposed.flag("transpose")?];
        algebra::solve_triangle(&triangle, &sides, flags, library.text("library")?).map(result)
    })
}

/// As `algebra::reconstruct_reflections()`, of an R matrix: its `factors`, and the `pivots`.
#[extendr]
fn reconstruct_reflections(square: Value) -> Robj {
    respond(|| {
        let square = square.source("square")?;
        let mut factors = Vec::from_iter((0..square.len).map(|at| square.get(at)));
        let pivots = algebra::reconstruct_reflections(&mut factors);
        Ok(list!(factors = factors, pivots = pivots))
    })
}

/// The memory of a vector on the CPU device, as the complex numbers that R's `fft()` takes. It is the
/// host's own, so this is no transfer.
#[extendr]
fn vector_memory_as_complex(pairs: Value) -> Robj {
    respond(|| {
        let buffer = evaluate::store(&doubles([pairs])?[0])?;
        assert!(buffer.device.is_cpu());
        let mut values = NewVector::new(Type::Complex, buffer.len / 2)?;
        buffer.device.finish()?;
        // SAFETY: the buffer is ordinary memory, which nothing writes to any more.
        let bytes = unsafe { std::slice::from_raw_parts(buffer.address()? as _, buffer.bytes()) };
        values.sink().fill(&Source::new(Type::Complex, bytes))?;
        Ok(values)
    })
}

/// As `pairs::interleave()`.
#[extendr]
fn vector_interleave(real: Value, imaginary: Value) -> Robj {
    respond(|| {
        let [real, imaginary] = doubles([real, imaginary])?;
        let len = real.len.max(imaginary.len);
        let (real, imaginary) = (
            build::recycle(&real, len)?,
            build::recycle(&imaginary, len)?,
        );
        pairs::interleave(&real, &imaginary).map(to_r)
    })
}

/// The bits of a complex vector of R's, as doubles on the current device.
#[extendr]
fn vector_from_complex(z: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let values = z.any_source("z")?;
        let doubles = Source::new(Type::Double, values.bytes().unwrap_or_default());
        let device = settings::current_device()?;
        eager::from_host(&device, &doubles, Type::Double).map(to_r)
    })
}

/// As `pairs::parts()`.
#[extendr]
fn vector_parts(pairs: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        Ok(List::from_values(
            pairs::parts(&required(pairs)?)?.map(to_r),
        ))
    })
}

extendr_module! {
    mod vector_algebra;
    fn vector_as_matrix;
    fn vector_factorise;
    fn vector_cholesky;
    fn vector_solve_factors;
    fn vector_solve_triangle;
    fn reconstruct_reflections;
    fn vector_memory_as_complex;
    fn vector_interleave;
    fn vector_from_complex;
    fn vector_parts;
}
