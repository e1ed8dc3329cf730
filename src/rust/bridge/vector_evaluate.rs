//! Routines that need the values of device vectors.

use super::arguments::{UsualCall, as_flag, is_resident};
use super::device_vector::{required, to_r, with_attributes};
use super::forks;
use super::handle::{self, Object};
use super::holder::{self, Holder};
use super::r_vector::NewVector;
use super::reductions::{describe, is_final, read_statistic};
use super::respond::{Fresh, respond};
use super::settings;
use super::value::Value;
use super::vector_attributes::{extents, is_bare};
use crate::backend::host::Sink;
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::Statistic;
use crate::ops::vector::margins::{self, Margin};
use crate::ops::vector::moments::Moments;
use crate::ops::vector::node::Vector;
use crate::ops::vector::{download, evaluate, moments, retention, toolchain};
use extendr_api::{Robj, extendr, extendr_module, list};
use std::rc::Rc;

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

/// Queues the pending work of a list of device vectors.
#[extendr]
fn vector_store(vectors: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        evaluate::store_all(&vectors.items().map(required).collect::<Result<Vec<_>>>()?)
    })
}

/// The elements, as a new R vector with no attributes. With `as_pairs`, that is complex.
#[extendr]
fn vector_download(x: Value, as_pairs: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let holder = holder_of(x)?;
        let (vector, on_host) = (holder.last_value(), holder.on_host());
        if on_host.is_none() && !vector.device.is_inherited() {
            // R may be asked to collect, and should not allocate for each try.
            download::prepare(&vector, vector.len)?;
        }
        let mut values = match as_pairs.flag("as_pairs")? {
            true => NewVector::new(Type::Complex, vector.len / 2)?,
            false => NewVector::new(vector.ty.values_as(), vector.len)?,
        };
        match on_host {
            Some(elements) => Sink::fresh(elements.ty, values.bytes()).fill(&elements),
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
        let reduced = &evaluate::reduce(std::slice::from_ref(&vector), &[statistic])?[0];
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
        let greatest = &evaluate::reduce(&[required(x)?], &[Statistic::Greatest])?[0];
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

/// As `moments::centred()`.
#[extendr]
fn vector_moments(vectors: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let vectors = vectors.items().map(required).collect::<Result<Vec<_>>>()?;
        let Moments {
            present,
            squares,
            product,
        } = moments::centred(&vectors, None)?;
        Ok(list!(
            n = present as f64,
            squares = squares,
            product = product
        ))
    })
}

/// Of `rowSums()` and its kin, or of `max.col()`, for a matrix with no labels.
pub fn margin_call(call: &UsualCall) -> Option<Result<Fresh>> {
    let (x, statistic, na_rm) = if call.name == "max.col" {
        let [x, ties] = call.matched_to(["m", "ties.method"])?;
        (
            x.filter(|_| ties.and_then(Value::as_text) == Some("first"))?,
            "which_max",
            false,
        )
    } else {
        let [x, na_rm] = call.matched_to(["x", "na.rm"])?;
        let statistic = if call.name.ends_with("Sums") {
            "sum"
        } else {
            "mean"
        };
        (x?, statistic, na_rm.map_or(Some(false), as_flag)?)
    };
    let dim: [_; 2] = extents(x)
        .try_into()
        .ok()
        .filter(|_| is_resident(x) && (is_bare(x) || call.name == "max.col"))?;
    let by_column = call.name.starts_with("col");
    let totals = margin(x, dim[usize::from(by_column)], by_column, statistic, na_rm);
    Some(totals.map(|totals| with_attributes(totals, |_| {})))
}

fn margin(
    x: Value,
    results: usize,
    is_contiguous: bool,
    statistic: &str,
    na_rm: bool,
) -> Result<Rc<Vector>> {
    let matrix = required(x)?;
    let margin = Margin {
        results,
        length: matrix.len / results.max(1),
        is_contiguous,
    };
    let ty = match (statistic, matrix.ty) {
        ("any" | "all", _) => Type::Logical,
        ("which_max", _) => Type::Int,
        (_, Type::Float) => Type::Float,
        _ => Type::Double,
    };
    margins::reduce(&matrix, margin, statistic, ty, na_rm)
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
        let (results, by_column) = (results.count("results")?, by_column.flag("by_column")?);
        margin(
            x,
            results,
            by_column,
            statistic.text("statistic")?,
            na_rm.flag("na.rm")?,
        )
        .map(to_r)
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
    fn vector_margin;
}
