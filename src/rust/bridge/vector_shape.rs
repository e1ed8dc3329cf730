//! The usual calls that rearrange elements or drop attributes: those with no labels to see to.

use super::arguments::{UsualCall, is_operand, is_resident};
use super::device_vector::{Operands, required, with_attributes};
use super::respond::Fresh;
use super::value::Value;
use super::vector_attributes::{Keeps, extents, is_bare, set_extents};
use crate::element::Type;
use crate::error::Result;
use crate::ops::vector::build;
use crate::ops::vector::node::Vector;

pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    match call.name {
        "sweep" => sweep(call),
        "outer" => outer(call),
        _ => of_one(
            call.name,
            call.matched_to(["x"])?[0].filter(|&x| is_resident(x))?,
        ),
    }
}

fn of_one(name: &str, x: Value) -> Option<Result<Fresh>> {
    let (mut dim, mut rows) = (extents(x), None);
    let ty = match (name, x.storage()?.1) {
        ("as.logical", _) => Some(Type::Logical),
        ("as.integer", _) => Some(Type::Int),
        ("as.double", ty) => (ty != Type::Double).then_some(Type::Double),
        _ => is_bare(x).then_some(None)?,
    };
    match (name, &dim[..]) {
        ("t", &[height, width]) => (dim, rows) = (vec![width, height], Some(height)),
        ("t", _) => return None,
        ("drop", [_, _, ..]) => dim.retain(|&extent| extent != 1),
        ("drop", [_]) => return None,
        _ => dim.clear(),
    }
    let made = required(x).and_then(|x| match (ty, rows) {
        (Some(ty), _) => build::cast(&x, ty),
        (_, Some(rows)) => build::transpose(&x, rows),
        _ => Ok(x),
    });
    Some(made.map(|made| with_attributes(made, |made| set_extents(made, &dim))))
}

/// `src/usual.c` has made sure that a name stands for R's own operator.
fn operator<'a>(given: Option<Value<'a>>, default: &'a str) -> Option<&'a str> {
    let name = given.map_or(Some(default), Value::as_text)?;
    ["+", "-", "*", "/"].contains(&name).then_some(name)
}

fn sweep(call: &UsualCall) -> Option<Result<Fresh>> {
    let [x, margin, values, f] = call.matched_to(["x", "MARGIN", "STATS", "FUN"])?;
    let (x, values, name) = (x.filter(|&x| is_resident(x))?, values?, operator(f, "-")?);
    let margin = margin
        .filter(|margin| margin.device_vector().is_none())?
        .as_number()?;
    let [rows, columns] = extents(x)[..].try_into().ok()?;
    let is_filled = [(1.0, rows), (2.0, columns)].contains(&(margin, values.len()));
    let make = || {
        let Operands { mut vectors, real } = Operands::read([x, values].into_iter())?;
        if margin == 2.0 {
            vectors[1] = build::across(&vectors[1], rows)?;
        }
        let swept = build::apply(name, &vectors, real, x.len())?;
        Ok(with_attributes(swept, |swept| {
            Keeps::LayoutAndOthers.apply(swept, &[x])
        }))
    };
    let is_plain = is_operand(values) && values.dim().is_null() && x.attribute(c"tsp").is_null();
    (is_filled && is_plain).then(make)
}

fn outer(call: &UsualCall) -> Option<Result<Fresh>> {
    let [x, y, f] = call.matched_to(["X", "Y", "FUN"])?;
    let (both, name) = ([x?, y?], operator(f, "*")?);
    let is_plain = |x: Value| {
        let is_double = x.storage().is_some_and(|(_, ty)| ty == Type::Double);
        is_operand(x)
            && is_double
            && is_bare(x)
            && x.dim().is_null()
            && i32::try_from(x.len()).is_ok()
    };
    let dim = both.map(Value::len);
    let make = || {
        let Operands { mut vectors, real } = Operands::read(both.into_iter())?;
        vectors[1] = build::across(&vectors[1], dim[0])?;
        let mut crossed = build::apply(name, &vectors, real, dim[0] * dim[1])?;
        if name == "*" {
            // R's product is a sum that starts at 0, and so is never -0.
            let zero = Vector::constant(&crossed.device, real, 1, 0.0);
            crossed = build::apply("+", &[crossed, zero], real, dim[0] * dim[1])?;
        }
        Ok(with_attributes(crossed, |crossed| {
            set_extents(crossed, &dim)
        }))
    };
    let fits = dim[0].saturating_mul(dim[1]) < 1 << 52;
    (both.into_iter().all(is_plain) && both.into_iter().any(is_resident) && fits).then(make)
}
