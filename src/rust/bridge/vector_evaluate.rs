//! Routines that need the values of device vectors.

use super::device_vector::{Operands, required, to_r};
use super::handle::{self, Object};
use super::reductions::{describe, is_final, read_statistic};
use super::respond::respond;
use super::settings;
use super::value::Value;
use super::vector::NewVector;
use super::vector_layout::Layout;
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::Statistic;
use crate::ops::vector::margins::{self, Margin};
use crate::ops::vector::node::Vector;
use crate::ops::vector::{eager, evaluate, moments};
use extendr_api::{Robj, extendr, extendr_module, list};

/// The type of its `storage`, its `length`, its `device`, and whether it is `pending`.
#[extendr]
fn vector_info(x: Value) -> Robj {
    respond(|| {
        let vector = required(x)?;
        let (ty, length) = (vector.ty.name(), vector.len as f64);
        Ok(list!(
            storage = ty,
            length = length,
            device = vector.device.ordinal,
            pending = vector.buffer().is_none()
        ))
    })
}

#[extendr]
fn vector_store(x: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        evaluate::store(&required(x)?).map(drop)
    })
}

/// `count` elements, after the first `start`, as a bare R vector.
#[extendr]
fn vector_download(x: Value, start: Value, count: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let (vector, start, count) = (required(x)?, start.count("start")?, count.count("count")?);
        if count == vector.len {
            // R may be asked to compile or to collect, and should not allocate for each try.
            evaluate::store(&vector)?;
        }
        let mut values = NewVector::new(vector.ty.values_as(), count)?;
        eager::download(&vector, start, &values.sink())?;
        Ok(values)
    })
}

/// A buffer over the vector's own memory. R must only read it, and must show it to nobody.
#[extendr]
fn vector_lend(x: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let vector = required(x)?;
        evaluate::forbid_in_capture(&vector.device)?;
        evaluate::store(&vector).map(Object::Buffer)
    })
}

/// Makes a device vector of a new result, whose buffer is then gone.
#[extendr]
fn vector_adopt(result: Value) -> Robj {
    respond(|| {
        let buffer = handle::buffer(result, "result")?;
        handle::destroy(result, "as_cuda");
        Ok(to_r(Vector::stored(buffer)))
    })
}

/// As `reduce_buffer()`.
#[extendr]
fn vector_reduce(x: Value, statistic: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let (vector, statistic) = (required(x)?, read_statistic(statistic)?);
        let reduced = &evaluate::reduce(std::slice::from_ref(&vector), statistic)?[0];
        Ok(if is_final(reduced, statistic, vector.ty) {
            reduced.values[0].into()
        } else {
            describe(reduced, vector.ty)
        })
    })
}

/// As `which.max()`, but for the name.
#[extendr]
fn vector_which_max(x: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let greatest = &evaluate::reduce(&[required(x)?], Statistic::Greatest)?[0];
        let position = greatest.values[1] + 1.0;
        Ok(if greatest.present == 0 {
            Robj::from(Vec::<i32>::new())
        } else if position <= f64::from(i32::MAX) {
            (position as i32).into()
        } else {
            position.into()
        })
    })
}

/// As `moments::about()`: how many values each sum has, and then the sums.
#[extendr]
fn vector_moments(vectors: Value, centres: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let centres = centres.source("centres")?;
        let with_centre = |(place, x)| Ok((required(x)?, centres.get(place)));
        let vectors = vectors.items().enumerate().map(with_centre);
        let sums = moments::about(&vectors.collect::<Result<Vec<_>>>()?)?;
        let counts = sums.iter().map(|sum| sum.present as f64);
        Ok(Vec::from_iter(
            counts.chain(sums.iter().map(|sum| sum.values[0])),
        ))
    })
}

/// The weighted mean of device vectors of doubles that have one length and one layout. NULL for
/// others, or if any term is missing, for which R has rules.
#[extendr]
fn vector_weighted_mean(x: Value, weights: Value) -> Robj {
    respond(|| {
        let [a, b] = [x, weights].map(|x| x.device_vector().and(Layout::of(x)));
        let are_alike = a.zip(b).is_some_and(|(a, b)| a.is_same(b));
        if !are_alike || x.len() != weights.len() || x.len() == 0 {
            return Ok(Robj::default());
        }
        settings::refresh()?;
        let vectors = Operands::read([x, weights].into_iter())?.vectors;
        if vectors.iter().any(|vector| vector.ty != Type::Double) {
            return Ok(Robj::default());
        }
        Ok(match &moments::weighted(&vectors[0], &vectors[1])?[..] {
            [products, total] if !products.saw_missing => {
                (products.values[0] / total.values[0]).into()
            }
            _ => Robj::default(),
        })
    })
}

/// A statistic of each of `results` rows, or with `by_column` of as many columns. If `results` is
/// NULL, it comes from the dimensions of `x`, and the answer is NULL unless that is a plain matrix.
#[extendr]
fn vector_margin(
    x: Value,
    results: Value,
    by_column: Value,
    statistic: Value,
    na_rm: Value,
) -> Robj {
    respond(|| {
        settings::refresh()?;
        let is_contiguous = by_column.flag("by_column")?;
        let results = match (
            results.given(),
            Layout::of(x).and_then(Layout::matrix_extents),
        ) {
            (Some(results), _) => results.count("results")?,
            (None, Some(extents)) if x.device_vector().is_some() && x.len() > 0 => {
                extents[usize::from(is_contiguous)]
            }
            _ => return Ok(Robj::default()),
        };
        let matrix = required(x)?;
        let margin = Margin {
            results,
            length: matrix.len / results.max(1),
            is_contiguous,
        };
        let statistic = statistic.text("statistic")?;
        let ty = match (statistic, matrix.ty) {
            ("any" | "all", _) => Type::Logical,
            ("which_max", _) => Type::Int,
            (_, Type::Float) => Type::Float,
            _ => Type::Double,
        };
        margins::reduce(&matrix, margin, statistic, ty, na_rm.flag("na.rm")?).map(to_r)
    })
}

extendr_module! {
    mod vector_evaluate;
    fn vector_info;
    fn vector_store;
    fn vector_download;
    fn vector_lend;
    fn vector_adopt;
    fn vector_reduce;
    fn vector_which_max;
    fn vector_moments;
    fn vector_weighted_mean;
    fn vector_margin;
}
