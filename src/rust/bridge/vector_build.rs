//! Routines that make device vectors, and add to their pending work.

use super::device_vector::{Operands, convert, from_r, required, to_r, with_layout};
use super::handle;
use super::respond::respond;
use super::settings::{self, current_device};
use super::value::{Value, as_count};
use super::vector_layout::Layout;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::vector::node::{Axis, Span, Vector};
use crate::ops::vector::{build, eager, evaluate};
use crate::runtime::work::operand::{Operand, ShortList};
use crate::runtime::work::view::check_fit;
use extendr_api::{List, Robj, extendr, extendr_module};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// The type of a function's result in R, for each list of its operands' types in R.
type ResultTypes = HashMap<ShortList<Type>, Type>;

thread_local! {
    /// What R has said of each function so far, so that an operator need not ask again.
    static RESULT_TYPES: RefCell<HashMap<Rc<str>, ResultTypes>> = RefCell::default();
}

fn types_in_r(operands: &Operands) -> ShortList<Type> {
    operands
        .vectors
        .iter()
        .map(|vector| vector.ty.values_as())
        .collect()
}

fn apply(function: Rc<str>, operands: &Operands, ty: Type, len: usize) -> Result<Rc<Vector>> {
    let ty = if ty == Type::Double {
        operands.real
    } else {
        ty
    };
    build::apply(function, &operands.vectors, ty, operands.real, len)
}

/// An elementwise function of single numbers, and of device vectors that have one length and one
/// layout, which the result keeps. `None` for anything else, which R must see to.
pub fn quick_operator(name: Value, inputs: Value) -> Result<Option<Robj>> {
    let first = inputs.items().find(|input| input.device_vector().is_some());
    let Some((len, Some(layout))) = first.map(|first| (first.len(), Layout::of(first))) else {
        return Ok(None);
    };
    let is_simple = |input: Value| match input.device_vector() {
        Some(_) => input.len() == len && Layout::of(input).is_some_and(|its| its.is_same(layout)),
        None => input.len() == 1 && input.is_bare_number(),
    };
    if len < 2 || !inputs.items().all(is_simple) {
        return Ok(None);
    }
    let (name, operands) = (name.text("name")?, Operands::read(inputs.items())?);
    let known = RESULT_TYPES.with_borrow(|known| {
        let (function, results) = known.get_key_value(name)?;
        Some((function.clone(), *results.get(&types_in_r(&operands))?))
    });
    known
        .map(|(function, ty)| {
            apply(function, &operands, ty, len).map(|result| with_layout(result, layout))
        })
        .transpose()
}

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

/// The list of `operands` as device vectors on one device, with R's doubles at their precision.
#[extendr]
fn vector_operands(operands: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let vectors = Operands::read(operands.items())?
            .vectors
            .into_iter()
            .map(to_r);
        Ok(List::from_values(vectors.collect::<Vec<_>>()))
    })
}

/// `ty` is the type that R gives the result, which has `n` elements.
#[extendr]
fn vector_apply(function: Value, operands: Value, ty: Value, n: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let (function, ty) = (
            Rc::<str>::from(function.text("function")?),
            ty.element_type("type")?,
        );
        let operands = Operands::read(operands.items())?;
        RESULT_TYPES.with_borrow_mut(|known| {
            known
                .entry(function.clone())
                .or_default()
                .insert(types_in_r(&operands), ty)
        });
        apply(function, &operands, ty, n.count("n")?).map(to_r)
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

/// `firsts` count from 0.
#[extendr]
fn vector_patch(x: Value, patch: Value, extents: Value, firsts: Value, lengths: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let spans = counts(extents)?
            .into_iter()
            .zip(counts(firsts)?)
            .zip(counts(lengths)?);
        let block: Vec<_> = spans
            .map(|((extent, first), count)| Span {
                extent,
                first,
                count,
            })
            .collect();
        build::patch(&required(x)?, &required(patch)?, &block).map(to_r)
    })
}

/// `parts` is a list of device vectors of one type.
#[extendr]
fn vector_join(parts: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let parts: Vec<Rc<Vector>> = parts.items().map(required).collect::<Result<_>>()?;
        eager::concatenate(&parts).map(to_r)
    })
}

extendr_module! {
    mod vector_build;
    fn has_device_vector;
    fn vector_from;
    fn vector_operands;
    fn vector_apply;
    fn vector_view;
    fn vector_patch;
    fn vector_join;
}
