//! Routines that pick elements of device vectors, and assign to them, by positions or by a mask.

use super::device_vector::{Operands, stored, stored_of_any_length, to_r};
use super::respond::respond;
use super::value::Value;
use crate::error::Result;
use crate::ops::vector::build;
use crate::ops::vector::node::Vector;
use crate::ops::{assign, index, select};
use extendr_api::{Robj, extendr, extendr_module};

/// `x[positions]`, where a position that is missing or outside gives NA. With `check`, the answer is
/// NULL if any is below 1, as R has other rules for those.
#[extendr]
fn vector_gather(x: Value, positions: Value, check: Value) -> Robj {
    respond(|| {
        let [x, positions] = stored_of_any_length([x, positions])?;
        let gathered = match check.flag("check")? {
            true => index::gather_positive(&x, &positions)?,
            false => Some(index::gather(&x, &positions, None)?),
        };
        Ok(gathered.map_or(Robj::default(), |out| to_r(Vector::stored(out))))
    })
}

/// `x[mask]`, or if `x` is NULL the positions. With `keeps_na`, an NA in the mask gives an NA.
#[extendr]
fn vector_select(x: Value, mask: Value, keeps_na: Value) -> Robj {
    respond(|| -> Result<Robj> {
        let [values, mask] = stored([x.given().unwrap_or(mask), mask])?;
        let kept = select::select(&mask, x.given().map(|_| values), keeps_na.flag("keeps_na")?)?;
        Ok(to_r(Vector::stored(kept)))
    })
}

/// As `assign::assigned()`.
#[extendr]
fn vector_assign(x: Value, positions: Value, values: Value) -> Robj {
    respond(|| {
        if positions.device_vector().is_none() {
            let both = Operands::read([x, values].into_iter())?.vectors;
            if let Some(assigned) = build::patch_at(&both[0], &positions.source("i")?, &both[1])? {
                return Ok(to_r(assigned));
            }
        }
        let [x, positions, values] = stored([x, positions, values])?;
        assign::assigned(&x, &positions, &values).map(|out| to_r(Vector::stored(out)))
    })
}

extendr_module! {
    mod vector_select;
    fn vector_gather;
    fn vector_select;
    fn vector_assign;
}
