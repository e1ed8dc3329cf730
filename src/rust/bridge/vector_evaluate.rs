//! Routines that need the values of device vectors.

use super::device_vector::{Operands, required, to_r};
use super::forks;
use super::handle::{self, Object};
use super::holder::{self, Holder};
use super::r_vector::NewVector;
use super::reductions::{describe, is_final, read_statistic};
use super::respond::respond;
use super::settings;
use super::value::Value;
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::Statistic;
use crate::ops::vector::margins::{self, Margin};
use crate::ops::vector::node::Vector;
use crate::ops::vector::{build, download, evaluate, moments, retention, toolchain};
use extendr_api::{Robj, extendr, extendr_module, list};

/// The type of its `storage`, its `device`, whether it is `pending`, and whether its elements are
/// `on_host`. It touches no device.
#[extendr]
fn vector_info(x: Value) -> Robj {
    respond(|| {
        let holder = holder_of(x)?;
        let vector = holder.last_value();
        Ok(list!(
            storage = vector.ty.name(),
            device = vector.device.ordinal,
            pending = vector.buffer().is_none(),
            on_host = holder.on_host().is_some()
        ))
    })
}

fn holder_of(x: Value<'_>) -> Result<&Holder> {
    Holder::of(x).ok_or_else(|| x.refuse("x", "a device vector"))
}

#[extendr]
fn vector_store(x: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        evaluate::store(&required(x)?).map(drop)
    })
}

/// The elements, as a new R vector with no attributes.
#[extendr]
fn vector_download(x: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let holder = holder_of(x)?;
        let (vector, on_host) = (holder.last_value(), holder.on_host());
        if on_host.is_none() && !vector.device.is_inherited() {
            // R may be asked to collect, and should not allocate for each try.
            download::prepare(&vector, vector.len)?;
        }
        let mut values = NewVector::new(vector.ty.values_as(), vector.len)?;
        match on_host {
            Some(elements) => values.sink().fill(&elements),
            None if vector.device.is_inherited() => forks::read(&vector, 0, values.bytes()),
            None => download::read(&vector, 0, values.bytes()),
        }
        .map(|()| values)
    })
}

/// As `retention::release_inputs()`.
#[extendr]
fn vector_release_inputs() -> Robj {
    respond(retention::release_inputs)
}

#[extendr]
fn vector_evict() -> Robj {
    respond(|| holder::evict_all(&settings::current_device()?))
}

/// Fails unless the current device can run fused kernels.
#[extendr]
fn toolchain_check() -> Robj {
    respond(|| toolchain::check(&*settings::current_device()?))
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

/// The weighted mean of doubles of one length. NULL if any term is missing, for which R has rules.
#[extendr]
fn vector_weighted_mean(x: Value, weights: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let vectors = Operands::read([x, weights].into_iter())?.vectors;
        let [x, weights] = [0, 1].map(|side| build::cast(&vectors[side], Type::Double));
        Ok(match &moments::weighted(&x?, &weights?)?[..] {
            [products, total] if !products.saw_missing => {
                (products.values[0] / total.values[0]).into()
            }
            _ => Robj::default(),
        })
    })
}

/// A statistic of each of `results` rows, or with `by_column` of as many columns.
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
        let results = results.count("results")?;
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
    fn vector_release_inputs;
    fn vector_evict;
    fn toolchain_check;
    fn vector_lend;
    fn vector_adopt;
    fn vector_reduce;
    fn vector_which_max;
    fn vector_moments;
    fn vector_weighted_mean;
    fn vector_margin;
}
