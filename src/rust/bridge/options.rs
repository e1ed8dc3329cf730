//! Routines that price options and invert prices. Each gives a list of its `columns`, and of its
//! `counts` of rows that have no answer.

use super::kernels::run_map;
use super::settings::{self, device_of};
use super::value::Value;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::map::Operand;
use crate::runtime::options::{Book, Kinds};
use extendr_api::{List, Robj, list};

/// Classes whose numbers do not mean what they would be taken to, and what to do about each.
const MISLEADING: [(&str, &str); 4] = [
    ("factor", "Convert it with as.numeric(as.character(x))."),
    ("difftime", IN_YEARS),
    ("Date", IN_YEARS),
    ("POSIXct", IN_YEARS),
];
const IN_YEARS: &str = "Give the time to expiry as a number of years.";

fn numbers<'a>(value: Value, name: &str) -> Result<Operand<'a>> {
    let classes = if value.is_handle() {
        value.shape().field("attributes").field("class")
    } else {
        value.attribute(c"class")
    };
    for (class, remedy) in MISLEADING {
        if (0..classes.len()).any(|index| classes.text_at(index) == Some(class)) {
            return Err(Error::argument(format!(
                "`{name}` must be numbers, not a {class}. {remedy}"
            )));
        }
    }
    let refusal = || value.refuse(name, "a numeric vector or buffer");
    if value.storage().is_none() && !value.is_pointer() {
        return Err(refusal());
    }
    Some(value.operand(name)?)
        .filter(|operand| operand.ty() != Type::Raw)
        .ok_or_else(refusal)
}

/// The named elements of `inputs`.
fn operands<'a>(inputs: Value, names: &[&'static str]) -> Result<Vec<(&'static str, Operand<'a>)>> {
    names
        .iter()
        .map(|&name| Ok((name, numbers(inputs.field(name), name)?)))
        .collect()
}

fn book<'a>(inputs: Vec<(&'static str, Operand<'a>)>) -> Result<Book<'a>> {
    settings::refresh()?;
    let devices = inputs
        .iter()
        .filter_map(|(name, operand)| Some((*name, &operand.buffer()?.device)));
    Ok(Book {
        device: device_of(devices)?,
        inputs,
    })
}

fn answer((columns, counts): (Vec<Robj>, Vec<u64>)) -> List {
    let counts: Vec<f64> = counts.into_iter().map(|count| count as f64).collect();
    list!(columns = List::from_values(columns), counts = counts)
}

pub fn black_scholes(inputs: Value, greeks: Value, precision: Value) -> Result<List> {
    let inputs = operands(
        inputs,
        &["spot", "strike", "time", "rate", "dividend", "vol"],
    )?;
    let greeks = greeks.flag("greeks")?;
    let asked = precision
        .given()
        .map(|text| text.choice("precision", &["double", "float"], 0))
        .transpose()?;
    let book = book(inputs)?;
    let precision = asked.map_or(book.default_precision(), |index| {
        [Type::Double, Type::Float][index]
    });
    book.price(precision, greeks, run_map).map(answer)
}

/// `codes` are those of the `type` factor, and `is_call` has a logical for each of its levels.
pub fn implied_vol(inputs: Value, codes: Value, is_call: Value, status: Value) -> Result<List> {
    let mut inputs = operands(
        inputs,
        &["spot", "strike", "time", "rate", "dividend", "price"],
    )?;
    inputs.push(("type", codes.operand("type")?));
    let (is_call, status) = (is_call.source("type")?, status.flag("status")?);
    // There are fewer than 63 ways to spell the two types.
    let mask = |flag: f64| {
        let levels = (0..is_call.len.min(63)).filter(|&level| is_call.get(level) == flag);
        levels.map(|level| 2 << level).sum()
    };
    let kinds = Kinds {
        calls: mask(1.0),
        puts: mask(0.0),
    };
    book(inputs)?.invert(kinds, status, run_map).map(answer)
}
