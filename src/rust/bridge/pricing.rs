//! Routines that price options and invert prices. Each gives a list of its `columns`, and of its
//! `counts` of rows that have no answer.

use super::handle;
use super::plans::outputs;
use super::respond::respond;
use super::settings::{self, device_of};
use super::value::Value;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::launch::Call;
use crate::pricing::{INVERSION_INPUTS, Inputs, Outcome, PRICING_INPUTS, TypeCodes};
use crate::runtime::work::operand::Operand;
use extendr_api::{List, Robj, extendr, extendr_module, list};

/// Classes whose numbers do not mean what they would be taken to, and what to do about each.
const MISLEADING: [(&str, &str); 4] = [
    ("factor", "Convert it with as.numeric(as.character(x))."),
    ("difftime", IN_YEARS),
    ("Date", IN_YEARS),
    ("POSIXct", IN_YEARS),
];
const IN_YEARS: &str = "Give the time to expiry as a number of years.";

fn numbers<'a>(value: Value<'a>, name: &str) -> Result<Operand<'a>> {
    let classes = if handle::is_handle(value) {
        handle::shape(value).field("attributes").field("class")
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
    Some(handle::operand(value, name)?)
        .filter(|operand| operand.ty() != Type::Raw)
        .ok_or_else(refusal)
}

/// The elements of the list `inputs` that have these names.
fn read<'a>(inputs: Value<'a>, names: &'static [&'static str]) -> Result<Inputs<'a>> {
    let read_one = |&name| match name {
        "type" => handle::operand(inputs.field(name), name),
        _ => numbers(inputs.field(name), name),
    };
    let values = names.iter().map(read_one).collect::<Result<Vec<_>>>()?;
    settings::refresh()?;
    let named = names.iter().zip(&values);
    let device =
        device_of(named.filter_map(|(name, input)| Some((*name, &input.buffer()?.device))))?;
    Ok(Inputs {
        device,
        names,
        values,
    })
}

fn read_precision(precision: Value, inputs: &Inputs) -> Result<Type> {
    let asked = precision.given().map(|text| text.precision("precision"));
    asked.unwrap_or(Ok(inputs.default_precision()))
}

fn describe(outcome: Outcome<Robj>) -> List {
    let counts: Vec<f64> = outcome.failures.iter().map(|&count| count as f64).collect();
    list!(columns = outcome.columns, counts = counts)
}

#[extendr]
fn black_scholes(inputs: Value, greeks: Value, precision: Value) -> Robj {
    respond(|| {
        let (inputs, greeks) = (read(inputs, &PRICING_INPUTS)?, greeks.flag("greeks")?);
        let finish = |call: &Call| outputs(call, inputs.has_buffer());
        inputs
            .price(read_precision(precision, &inputs)?, greeks, finish)
            .map(describe)
    })
}

/// The `entry`, `precision` and `blocks` with which a GPU would run that call.
#[extendr]
fn black_scholes_kernel(inputs: Value, greeks: Value, precision: Value) -> Robj {
    respond(|| {
        let inputs = read(inputs, &PRICING_INPUTS)?;
        let precision = read_precision(precision, &inputs)?;
        let (entry, grid) = inputs.pricing_kernel(precision, greeks.flag("greeks")?);
        let blocks = grid.blocks(inputs.rows()?, false) as f64;
        Ok(list!(
            entry = entry,
            precision = precision.name(),
            blocks = blocks
        ))
    })
}

/// The input `type` holds the codes of a factor, and `is_call` a logical for each of its levels.
#[extendr]
fn implied_vol(inputs: Value, is_call: Value, status: Value) -> Robj {
    respond(|| {
        let inputs = read(inputs, &INVERSION_INPUTS)?;
        let (is_call, status) = (is_call.source("type")?, status.flag("status")?);
        // There are fewer than 63 ways to spell the two types.
        let mask = |flag: f64| {
            let levels = (0..is_call.len.min(63)).filter(|&level| is_call.get(level) == flag);
            levels.map(|level| 2 << level).sum()
        };
        let codes = TypeCodes {
            calls: mask(1.0),
            puts: mask(0.0),
        };
        inputs
            .invert(codes, status, |call| outputs(call, inputs.has_buffer()))
            .map(describe)
    })
}

extendr_module! {
    mod pricing;
    fn black_scholes;
    fn black_scholes_kernel;
    fn implied_vol;
}
