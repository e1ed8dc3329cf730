//! Routines that give device vectors to the device's libraries. Each `library` is a path.

use super::device_vector::{Operands, required, to_r, with_attributes};
use super::r_vector::NewVector;
use super::respond::respond;
use super::settings;
use super::value::Value;
use super::vector_attributes::set_extents;
use crate::backend::cuda::maths::probe;
use crate::backend::host::Source;
use crate::backend::routine::Maths;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::vector::algebra::{self, Wanted};
use crate::ops::vector::node::Vector;
use crate::ops::vector::{build, eager, evaluate, pairs, sparse};
use crate::runtime::core::buffer::Buffer;
use extendr_api::{List, Robj, extendr, extendr_module, list};
use std::rc::Rc;

/// The `path` and `version` of the library at `path`, or the `problem` that keeps it from loading.
#[extendr]
fn library_open(name: Value, path: Value, siblings: Value) -> Robj {
    respond(|| {
        let kind = Maths::ALL[name.choice("name", &Maths::ALL.map(Maths::name), 0)?];
        let siblings = Vec::from_iter((0..siblings.len()).filter_map(|at| siblings.text_at(at)));
        let path = path.text("path").map_err(|error| error.message);
        Ok(
            match path.and_then(|path| probe::open(kind, path, &siblings)) {
                Ok(copy) => list!(
                    path = copy.path.to_string_lossy().as_ref(),
                    version = copy.version
                ),
                Err(problem) => list!(problem = problem),
            },
        )
    })
}

/// As `probe::close_last()`.
#[extendr]
fn library_close() -> Robj {
    respond(|| {
        probe::close_last();
        Ok(())
    })
}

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

/// A list of what `algebra::factorise()` gives. `detail` is the right-hand sides for "lu",
/// if any, and whether vectors are wanted for "eigen" and "svd".
#[extendr]
fn vector_factorise(x: Value, rows: Value, how: Value, detail: Value, library: Value) -> Robj {
    respond(|| {
        let sides = detail.given().filter(|_| how.as_text() == Some("lu"));
        let [matrix, other] = doubles([x, sides.unwrap_or(x)])?;
        let with_vectors = sides.is_none() && detail.flag("detail").unwrap_or(false);
        let wanted = match how.text("how")? {
            "cholesky" => Wanted::Cholesky,
            "lu" => Wanted::Lu(sides.map(|_| other)),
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

#[extendr]
fn vector_transform(pairs: Value, extents: Value, is_inverse: Value, library: Value) -> Robj {
    respond(|| {
        let ([pairs], extents) = (doubles([pairs])?, extents.source("extents")?);
        let extents = Vec::from_iter((0..extents.len).map(|axis| extents.get(axis) as usize));
        let (is_inverse, library) = (is_inverse.flag("inverse")?, library.text("library")?);
        algebra::transform(&pairs, &extents, is_inverse, library).map(result)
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

/// As `sparse::multiply()`, with the `slots` in a list.
#[extendr]
fn vector_sparse_product(
    slots: Value,
    rows: Value,
    is_transposed: Value,
    other: Value,
    library: Value,
) -> Robj {
    respond(|| {
        settings::refresh()?;
        let all = Operands::read(slots.items().chain([other]))?.vectors;
        let (slots, other) = (std::array::from_fn(|place| all[place].clone()), &all[3]);
        let (rows, is_transposed) = (rows.count("rows")?, is_transposed.flag("transpose")?);
        // SAFETY: Matrix checks each matrix that it makes, and its own code counts on that too.
        unsafe { sparse::multiply(&slots, rows, is_transposed, other, library.text("library")?) }
            .map(result)
    })
}

extendr_module! {
    mod vector_algebra;
    fn library_open;
    fn library_close;
    fn vector_as_matrix;
    fn vector_factorise;
    fn vector_solve_triangle;
    fn reconstruct_reflections;
    fn vector_transform;
    fn vector_memory_as_complex;
    fn vector_interleave;
    fn vector_from_complex;
    fn vector_parts;
    fn vector_sparse_product;
}
