//! Routines that make device vectors, and add to their pending work.

use super::device_vector::{Operands, convert, from_r, required, to_r};
use super::handle;
use super::respond::respond;
use super::settings::{self, current_device};
use super::value::{Value, as_count};
use crate::error::{Error, Result};
use crate::ops::vector::node::{Axis, Vector};
use crate::ops::vector::{build, eager, evaluate};
use crate::runtime::work::operand::Operand;
use crate::runtime::work::view::check_fit;
use extendr_api::{List, Robj, extendr, extendr_module};
use std::rc::Rc;

/// Whether `x` is a device vector, or a list that has one among its own elements.
#[extendr]
fn has_device_vector(x: Value) -> Robj {
    respond(|| {
        Ok(x.items()
            .chain([x])
            .any(|item| item.device_vector().is_some()))
    })
}

/// The values of an R vector, a buffer or a device vector. `ty` is NULL, "float" or "double".
#[extendr]
fn vector_from(x: Value, ty: Value) -> Robj {
    respond(|| {
        let ty = ty.given().map(|ty| ty.precision("type")).transpose()?;
        settings::refresh()?;
        let operand = match from_r(x)? {
            Some(vector) if ty.is_none_or(|ty| ty == vector.ty) => return Ok(to_r(vector)),
            Some(vector) => Operand::Buffer(evaluate::store(&vector)?),
            None => handle::operand(x, "x")?,
        };
        let ty = ty.unwrap_or(operand.ty());
        if let Operand::Host(values) = &operand {
            check_fit("x", values, ty)?;
        }
        convert(&operand, &current_device()?, ty).map(to_r)
    })
}

fn list_of(vectors: impl IntoIterator<Item = Rc<Vector>>) -> List {
    List::from_values(Vec::from_iter(vectors.into_iter().map(to_r)))
}

/// The list of `operands` as device vectors on one device, with R's doubles at their precision.
#[extendr]
fn vector_operands(operands: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        Ok(list_of(Operands::read(operands.items())?.vectors))
    })
}

/// The same, each as the widest of their types.
#[extendr]
fn vector_unify(operands: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        build::unify(&Operands::read(operands.items())?.vectors).map(list_of)
    })
}

/// The elements of a device vector, stored as `ty`.
#[extendr]
fn vector_cast(x: Value, ty: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        build::cast(&required(x)?, ty.element_type("type")?).map(to_r)
    })
}

fn numbers(x: Value) -> Result<Vec<f64>> {
    let source = x.source("x")?;
    Ok((0..source.len).map(|index| source.get(index)).collect())
}

fn counts(x: Value) -> Result<Vec<usize>> {
    let counts: Option<_> = numbers(x)?.into_iter().map(as_count).collect();
    counts.ok_or_else(|| Error::argument("The result would have more elements than R allows."))
}

#[extendr]
fn vector_view(x: Value, offset: Value, extents: Value, strides: Value, n: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let axis = |(extent, stride): (_, f64)| Axis {
            extent,
            stride: stride as i64,
        };
        let axes: Vec<_> = counts(extents)?
            .into_iter()
            .zip(numbers(strides)?)
            .map(axis)
            .collect();
        build::view(&required(x)?, offset.count("offset")?, &axes, counts(n)?[0]).map(to_r)
    })
}

/// The list of `parts` end to end, in the widest of their types.
#[extendr]
fn vector_join(parts: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        eager::concatenate(&build::unify(&Operands::read(parts.items())?.vectors)?).map(to_r)
    })
}

extendr_module! {
    mod vector_build;
    fn has_device_vector;
    fn vector_from;
    fn vector_operands;
    fn vector_unify;
    fn vector_cast;
    fn vector_view;
    fn vector_join;
}
